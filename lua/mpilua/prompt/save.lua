-- :save. It joins the statements that succeeded into one script. Each was a chunk of its own, so
-- one that declares a local or returns gets a block or a function around it. Lua's compiler is
-- asked which do.
local ranks = require "mpilua.prompt.ranks"
local sources = require "mpilua.prompt.sources"

local SIGNATURE = "-- Saved from the prompt of mpilua"
local HEAD_BYTES = 1 << 16 -- in which to look for that
local HEADER = SIGNATURE .. [[ on %d rank%s.
mpi = require "mpilua"
world, ops, lab = mpi.world, require "mpilua.ops", require "mpilua.lab"
]]

-- A goto sees a label of the main chunk only from outside all functions, and in a comment or a
-- string it needs none.
local function returns(code)
  for position in code:gmatch("()%f[%w_]return%f[^%w_]") do
    local jumping = code:sub(1, position - 1) .. " goto _top_ " .. code:sub(position)
    if not load(jumping) and load("::_top_:: " .. jumping) then return true end
  end
  return false
end

-- A goto may not jump into the scope of a local.
local function declares_names(code)
  return code:find("::", 1, true) or not load("goto _end_ " .. code .. "\n::_end_:: f()")
end

-- Stripped code keeps the names of globals, and not those of locals.
local function uses_result(source)
  local chunk = load((source:gsub("%f[%w_]_%f[^%w_]", "_last_result_")))
  return not chunk or string.dump(chunk, true):find("_last_result_", 1, true) ~= nil
end

-- Indenting would change a string that spans lines.
local function block(opening, code, closing)
  local spans_lines = code:find("%[=*%[") or code:find("\\\r?\n")
  local body = spans_lines and code or code:gsub("[^\n]+", "  %0")
  return opening .. "\n" .. body .. "\n" .. closing
end

local function condition(set)
  local list, tests = {}, {}
  for rank in pairs(set) do list[#list + 1] = rank end
  table.sort(list)
  for first, last in ranks.format(list):gmatch("(%d+)%-?(%d*)") do
    tests[#tests + 1] = last == "" and "mpi.world.rank == " .. first
      or ("mpi.world.rank >= %s and mpi.world.rank <= %s"):format(first, last)
  end
  return table.concat(tests, " or ")
end

local function as_statement(statement, is_result_used)
  local code = statement.code:gsub("^ +", "")
  local assignment = statement.sets_result and "_ = " or ""
  if statement.is_expression then
    if load(code) and not (statement.sets_result and is_result_used) then return code end
    return statement.sets_result and assignment .. code or block("do", "local _ = " .. code, "end")
  end
  if returns(code) then return block(assignment .. "(function(...)", code, "end)()") end
  return declares_names(code) and block("do", code, "end") or code
end

local function translate(statement, is_result_used)
  local code = as_statement(statement, is_result_used):gsub("%s+$", "")
  -- A parenthesis would go on with the statement before. Only that can follow a bare name.
  if code:find("(", 1, true) and load("f " .. code) then code = ";" .. code end
  local test = statement.ranks and condition(statement.ranks)
  if test then code = block("if " .. test .. " then", code, "end") end
  if not statement.path then return code end
  return "\n-- " .. statement.path:gsub("%c", "?") .. "\n" .. code .. "\n"
end

-- What this session has saved, by path.
local written = {}

-- Keeps what the file holds beside it, unless that is known to have no edits. To read a pipe or a
-- terminal, such as /dev/stdout, would be to wait for ever.
local function make_way(path, script)
  local file <close> = io.open(path, "r+b")
  local head = file and file:seek("set") and file:read(HEAD_BYTES)
  if not (file and head and head:find("%S")) then return "" end
  if not head:find(SIGNATURE, 1, true) then
    return nil, ("%s exists and was not written by :save; choose another name"):format(path)
  end
  local old = head .. file:read("a")
  if old == written[path] or old == script then return "" end
  local complaint = sources.write(path .. "~", old)
  return not complaint and ("; what it held is now in %s~"):format(path) or nil, complaint
end

---An earlier script of :save's is replaced, and any other file is left alone.
---@param path string
---@param log mpilua.PromptStatement[]
---@param size integer the number of ranks
---@param preamble string what the command line ran before the prompt
---@return string? reply
---@return string? complaint
return function(path, log, size, preamble)
  local saved, is_result_used = {}, false
  for _, statement in ipairs(log) do
    if statement.succeeded and not statement.lab then
      saved[#saved + 1] = statement
      is_result_used = is_result_used or uses_result(statement.source)
    end
  end
  local lines = { HEADER:format(size, size == 1 and "" or "s") .. preamble }
  for i, statement in ipairs(saved) do lines[i + 1] = translate(statement, is_result_used) end
  local script = table.concat(lines, "\n") .. "\n"
  local remark, complaint = make_way(path, script)
  complaint = complaint or sources.write(path, script)
  if complaint then return nil, complaint end
  written[path] = script
  return ("saved %d statement%s in %s%s\n"):format(#saved, #saved == 1 and "" or "s", path, remark)
end
