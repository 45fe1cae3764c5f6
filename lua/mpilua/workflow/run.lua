-- mpi.run: checks the command, has src/workflow/program.c run it, and words its failure. It waits
-- in a loop of Lua, where an interrupt can reach it.
local arguments = require "mpilua.arguments"
local helpers = require("mpilua.serial").internal
local limits = require "mpilua.workflow.limits"

local OPTIONS = {
  timeout = "any", cwd = "path", env = "any", input = "any", check = "boolean",
  stdin = "path", stdout = "path", stderr = "path",
}
local TAIL_BYTES, TAIL_LINES, LONGEST_COMMAND = 2000, 10, 200
local CALLER = 3 -- past the C function that loads this one

-- A float keeps all its digits, and a whole one reads as a count.
local function to_word(value, what)
  if type(value) == "number" then
    return tostring(math.tointeger(value) or arguments.brief(value))
  elseif type(value) ~= "string" then
    error(("%s must be a string or a number, not %s"):format(what, arguments.brief(value)), 0)
  elseif value:find("\0", 1, true) then
    error(what .. " holds a zero byte", 0)
  end
  return value
end

local function list_words(argv)
  local count = arguments.list_length(argv)
  if type(argv) == "string" then
    error('the command must be a list of words, not a string; for a shell, {"sh", "-c", text}', 0)
  elseif not count or count == 0 then
    error("the command must be a list of words, not " .. arguments.brief(argv), 0)
  end
  local words = {}
  for index = 1, count do words[index] = to_word(argv[index], "word " .. index) end
  return words
end

local function list_variables(env)
  if env == nil then return {} end
  if type(env) ~= "table" then
    error("the option env must be a table, not " .. arguments.brief(env), 0)
  end
  local variables = {}
  for name, value in pairs(env) do
    if type(name) ~= "string" or not name:find("^[^=\0]+$") then
      error("the option env has a key that names no variable: " .. arguments.brief(name), 0)
    end
    variables[#variables + 1] = value == false and name
      or name .. "=" .. to_word(value, "the variable " .. name)
  end
  return variables
end

local function check_options(options)
  local cause = arguments.check_options(options, OPTIONS) or limits.check(options)
  if cause then error(cause, 0) end
  if options.input ~= nil and type(options.input) ~= "string" then
    error("the option input must be a string, not " .. arguments.brief(options.input), 0)
  end
  if options.input and options.stdin then error("give either input or stdin, not both", 0) end
end

local function prepare(argv, options)
  local words = list_words(argv)
  check_options(options)
  return words, list_variables(options.env)
end

local function execute(words, variables, options)
  local program <close> = helpers.program()
  local started, message = program:start(words, variables, options.cwd, options.timeout,
    options.input, options.stdin, options.stdout, options.stderr)
  if not started then return nil, message end
  local status, signal, timed_out, seconds, stdout, stderr = false, nil, nil, nil, nil, nil
  while status == false do
    -- A rank advances its pending operations, and hears if the job is ending.
    if package.loaded.mpilua then package.loaded.mpilua.sleep(0) end
    status, signal, timed_out, seconds, stdout, stderr = program:wait()
  end
  if not status then return nil, signal end
  return {
    status = status, signal = signal, timed_out = timed_out, seconds = seconds,
    stdout = not options.stdout and stdout or nil, stderr = not options.stderr and stderr or nil,
  }
end

-- As one would type it into a shell.
local function command_text(words)
  local quoted = {}
  for index, word in ipairs(words) do
    quoted[index] = word:find("^[%w_./=:,+@%%-]+$") and word
      or "'" .. word:gsub("'", [['\'']]) .. "'"
  end
  local text = table.concat(quoted, " ")
  return #text > LONGEST_COMMAND and text:sub(1, LONGEST_COMMAND) .. "..." or text
end

local function end_of_file(path)
  local file <close> = helpers.journal()
  local size = file:open(path, "read") and file:size()
  return size and file:read(TAIL_BYTES, math.max(size - TAIL_BYTES, 0)) or ""
end

local function last_lines(text)
  local lines = {}
  for line in text:sub(-TAIL_BYTES):gmatch("[^\r\n]+") do lines[#lines + 1] = "\n  " .. line end
  return table.concat(lines, "", math.max(#lines - TAIL_LINES + 1, 1))
end

local function describe_failure(words, result, options)
  local ending = limits.ending(result.status, result.signal, result.timed_out and options.timeout)
  local tail = last_lines(result.stderr or end_of_file(options.stderr))
  return ("%s %s%s%s"):format(command_text(words), ending, tail == "" and "" or ":", tail)
end

---@param argv (string|number)[]
---@param options? mpilua.RunOptions
---@return mpilua.RunResult
return function(argv, options)
  if options == nil then options = {} end
  local ok, words, variables = pcall(prepare, argv, options)
  if not ok then error("cannot run the program: " .. arguments.cause(words), CALLER) end
  local result, message = execute(words, variables, options)
  if not result then error(("cannot run %s: %s"):format(command_text(words), message), CALLER) end
  if result.status ~= 0 and options.check ~= false then
    error(describe_failure(words, result, options), CALLER)
  end
  return result
end
