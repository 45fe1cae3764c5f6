-- Random sources of functions made of all that the translator covers. They draw on math.random.
local numeric_functions = {}

local function pick(list)
  return list[math.random(#list)]
end

local function words(text)
  local list = {}
  for word in text:gmatch("%S+") do list[#list + 1] = word end
  return list
end

-- Small ones fit in an instruction, as integers or as floats; the others are in the constant table.
local constants = words [[0 1 2 3 10 (-1) (-7) 63 64 (-64) 127 128 (-128) 255 70000 0.0 (-0.0) 1.0
  2.0 (-3.0) 10.0 0.5 (-2.5) 1e308 5e-324 0x1p53 9007199254740993 0x1p63 (-0x1p63) math.huge math.pi
  math.maxinteger math.mininteger (0/0) whole fraction settings.scale settings[1] global]]
local arithmetic = words "+ - * + - * / // % ^"
local bitwise = words "& | ~ << >>"
local comparisons = words "< <= > >= == ~="
local exact_unary = words "abs floor ceil modf"
local other_unary = words "sqrt exp log sin cos tan asin acos atan deg rad"
local binary = words "max min max min fmod atan log"
if math.pow then -- luacheck: ignore 143
  binary[#binary + 1] = "pow"
  table.move(words "sinh cosh tanh log10", 1, 4, #other_unary + 1, other_unary)
end

-- In a pattern, N stands for a number, C for a condition, R for a result and L for a statement. The
-- other capitals pick from the lists in `expand`.
local leaves = { "V", "V", "V", "K" }
local numbers = {
  "(N A N)", "(N A N)", "(N A K)", "(K A N)", "(N B N)", "(N B K)", "(K B N)", "(- N)", "(~ N)",
  "math.E(N)", "math.E(N)", "math.U(N)", "math.F(N, N)", "math.F(N, K)", "math.max(N, N, N)",
  "math.min(N, math.modf(N))", "absolute(N)", "(C and N or N)", "(C and N or N)",
  "(math.tointeger(N) or N)", "(C and N)", "assert(C and N)", "V", "V",
}
local conditions = {
  "(N O N)", "(N O N)", "(N O K)", "(K O N)", "(C and C)", "(C or C)", "(not C)", "(C == C)",
  "(C ~= true)", "math.ult(N, N)", "(math.tointeger(N) == nil)", "(N O N)", "enabled",
  "(settings.mode == 'fast')", "(settings.mode ~= 'slow' and C)", "(math.type(N) == 'integer')",
}
local statements = {
  "V = N", "V, V = N, N", "if C then L end", "if C then L else L end",
  "if C then L elseif C then L else L end", "if C then return R end", "V, V = math.modf(N)",
  "if C and C then error('no: ' .. tostring(a)) end", "do local t, u; t = N; V = u or t end",
  "do if C then goto skip end L ::skip:: end",
}

local function expand(pattern, depth, scope)
  return (pattern:gsub("%f[%w]%u%f[%W]", function(letter)
    if letter == "R" then letter = scope.result end
    if letter == "N" then return expand(pick(depth > 0 and numbers or leaves), depth - 1, scope) end
    if letter == "C" then
      return expand(depth > 0 and pick(conditions) or "(N O N)", depth - 1, scope)
    end
    if letter == "L" then
      local statement = depth > 1 and pick(statements) or "V = N"
      scope.labels = scope.labels + 1
      return expand(statement:gsub("skip", "skip" .. scope.labels) .. ";", depth - 1, scope)
    end
    local lists = { V = scope.variables, K = constants, A = arithmetic, B = bitwise,
      O = comparisons, E = exact_unary, U = other_unary, F = binary }
    return pick(lists[letter])
  end))
end

local prelude = [[
  local whole, fraction, enabled, absolute = 5, -1.25, true, math.abs
  local settings = { 4, scale = 0.75, mode = "fast" }
  global = 6
]]

-- Returns a function of `arity` elements that mostly gives a `result_dtype`, and its text.
function numeric_functions.generate(arity, dtype, result_dtype)
  local scope = { variables = arity == 2 and { "a", "b" } or { "a" }, labels = 0 }
  scope.result = result_dtype == "bool" and "C" or "N"
  local lines = { ("function(%s)"):format(table.concat(scope.variables, ", ")) }
  for _, name in ipairs(dtype == "bool" and scope.variables or {}) do
    lines[#lines + 1] = expand(("%s = %s and K or K;"):format(name, name), 0, scope)
  end
  for index = 1, math.random(0, 3) do
    if math.random(2) == 1 then
      lines[#lines + 1] = ("local v%d = %s;"):format(index, expand("N", 2, scope))
      table.insert(scope.variables, "v" .. index)
    else
      lines[#lines + 1] = expand("L", 3, scope)
    end
  end
  lines[#lines + 1] = expand("return R end", math.random(3), scope)
  local text = table.concat(lines, "\n")
  local environment = { math = math, error = error, assert = assert, tostring = tostring }
  return assert(load(prelude .. "return " .. text, "=generated", "t", environment))(), text
end

return numeric_functions
