-- The parallel prompt. Rank 0 reads a statement, every rank runs it, and rank 0 shows the outcomes.
local complete = require "mpilua.prompt.complete"
local definitions = require "mpilua.prompt.definitions"
local execute = require "mpilua.prompt.execute"
local help = require "mpilua.prompt.help"
local parse = require "mpilua.prompt.parse"
local report = require "mpilua.prompt.report"

---What src/prompt/primitives.c provides.
---@class (exact) mpilua.PromptNative
---@field read fun(prompt: string, complete: function): string|false|nil false on Ctrl-C, nil at end
---@field write fun(text: string, is_error?: boolean)
---@field mark fun(): string rank 0's is the one that `end_output` takes
---@field end_output fun(mark: string) collective: what is written next follows all earlier output
---@field wake fun() collective: the other ranks sleep until rank 0 calls it
---@field watch fun(try: function, ...): boolean, ... collective: did Ctrl-C come; `try`'s results
---@field stoppable fun(handler: function, f: function, ...): boolean, ... xpcall that Ctrl-C stops
---@field doomed fun(): boolean has the statement failed already, on some rank or by Ctrl-C?
---@field fingerprint fun(value: any): integer
---@field types fun(): string[] the text of each file in lua/mpilua/types

local LOCAL_HINT = "hint: a local lasts for one statement; leave out 'local' to keep it\n"

---Reads lines until they make a whole statement.
---@param native mpilua.PromptNative
---@param parser mpilua.PromptParser
---@param completer fun(text: string): string
---@return mpilua.PromptStatement?
---@return string? complaint
local function read_statement(native, parser, completer)
  local text, complaint
  while true do
    local line = native.read(text and ">> " or "> ", completer)
    if line == false then return nil end
    if not line then return { quit = true }, complaint end
    text = (text and text .. "\n" or "") .. line:gsub("\r$", "")
    local statement, unfinished
    statement, complaint, unfinished = parse(parser, text)
    if not unfinished then return statement, complaint end
  end
end

---Returns a function that deals with whatever concerns only rank 0, until it has a statement for
---all ranks.
---@param native mpilua.PromptNative
---@param size integer
---@return fun(): mpilua.PromptStatement
local function reader(native, size)
  local parser, topics = { size = size }, definitions(native.types())
  local function completer(text) return complete(text, topics) end
  return function()
    while true do
      local statement, complaint = read_statement(native, parser, completer)
      if complaint then native.write("error: " .. complaint .. "\n", true) end
      if statement and statement.help then
        native.write(help.text(topics, statement.help))
      elseif statement then
        return statement
      end
    end
  end
end

---@param native mpilua.PromptNative
---@param mpi mpilua
---@param comm mpilua.Comm a duplicate of the world, for the prompt's own traffic
return function(native, mpi, comm)
  local world = mpi.world
  rawset(_G, "mpi", mpi)
  rawset(_G, "world", world)
  local mark = comm:bcast(native.mark())
  native.end_output(mark)
  comm:barrier()
  local read = comm.rank == 0 and reader(native, comm.size)
  if read then
    native.write(("mpilua %s on %d rank%s. Type :help for help, Ctrl-D to leave.\n")
      :format(mpi.version, comm.size, comm.size == 1 and "" or "s"))
  end
  while true do
    local statement = read and read()
    native.wake()
    statement = comm:bcast(statement)
    if statement.quit then return end
    local outcome = execute(native, world, statement)
    native.end_output(mark)
    local outcomes = comm:gather(outcome)
    if outcomes then
      report(native.write, statement, outcomes)
      if statement.declares_local then native.write(LOCAL_HINT, true) end
    end
  end
end
