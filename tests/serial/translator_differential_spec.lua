-- MPILUA_TRANSLATOR_FUNCTIONS and MPILUA_TRANSLATOR_SEED make the search longer or different.
local numeric_functions = require "tests.support.numeric_functions"
local translated = require "tests.support.translated"

local count = tonumber(os.getenv "MPILUA_TRANSLATOR_FUNCTIONS") or 600
local seed = tonumber(os.getenv "MPILUA_TRANSLATOR_SEED") or 1

local dtypes = {
  "float64", "float64", "float64", "float64", "int64", "int64", "int64", "float32", "uint64",
  "bool", "int8", "int16", "int32", "uint8", "uint16", "uint32",
}

local function check_generated(arity)
  math.randomseed(seed, arity)
  local refused = 0
  for _ = 1, count do
    local case = { arity = arity, dtype = dtypes[math.random(#dtypes)] }
    case.result_dtype = arity == 2 and case.dtype or dtypes[math.random(#dtypes)]
    case.f, case.text = numeric_functions.generate(arity, case.dtype, case.result_dtype)
    local done, reason = translated.check(case)
    if not done then
      assert(reason:find "whatever the elements" or reason:find "too ", reason .. "\n" .. case.text)
      refused = refused + 1
    end
  end
  assert(refused < count / 3, refused .. " functions were not translated")
end

describe("a translated function gives what calling it gives", function()
  it("in generated elementwise operators", function() check_generated(2) end)
  it("in generated maps", function() check_generated(1) end)
end)
