-- The parallel prompt. Rank 0 reads a statement, every rank runs it, and rank 0 shows the outcomes.
local Session = require "mpilua.prompt.session"
local execute = require "mpilua.prompt.execute"
local report = require "mpilua.prompt.report"

---What src/prompt/primitives.c provides.
---@class (exact) mpilua.PromptNative
---@field read fun(prompt: string, complete: function): string|false|nil false on Ctrl-C, nil at end
---@field remember fun(statement: string) adds it to the history
---@field edit fun(path: string): string? runs the user's editor, and tells what went wrong
---@field temporary_file fun(): string?, string? a new, empty ".lua" file, or why there is none
---@field write fun(text: string, is_error?: boolean)
---@field mark fun(): string rank 0's is the one that `end_output` takes
---@field end_output fun(mark: string) collective: what is written next follows all earlier output
---@field wake fun() collective: the other ranks sleep until rank 0 calls it
---@field watch fun(try: function, ...): boolean, ... collective: did Ctrl-C come; `try`'s results
---@field stoppable fun(handler: function, f: function, ...): boolean, ... xpcall that Ctrl-C stops
---@field doomed fun(): boolean has the statement failed already, on some rank or by Ctrl-C?
---@field fingerprint fun(value: any): integer
---@field take_hint fun(message: string): string? on a near miss behind a message about nil
---@field types fun(): string[] the text of each file in lua/mpilua/types

local LOCAL_HINT = "hint: a local lasts for one statement; leave out 'local' to keep it\n"

---@param native mpilua.PromptNative
---@param mpi mpilua
---@param comm mpilua.Comm a duplicate of the world, for the prompt's own traffic
---@param preamble string Lua code that does what the command line did before the prompt
return function(native, mpi, comm, preamble)
  local world = mpi.world
  local private = require("mpilua.internal").private(world)
  rawset(_G, "mpi", mpi)
  rawset(_G, "world", world)
  for _, name in ipairs { "ops", "lab" } do
    if rawget(_G, name) == nil then rawset(_G, name, (require("mpilua." .. name))) end
  end
  warn("@on")
  local mark = comm:bcast(native.mark())
  native.end_output(mark)
  comm:barrier()
  local session = comm.rank == 0 and Session.new(native, comm.size, preamble)
  if session then
    native.write(("mpilua %s on %d rank%s. Type :help for help, Ctrl-D to leave.\n")
      :format(mpi.version, comm.size, comm.size == 1 and "" or "s"))
  end
  while true do
    local statement = session and session:next()
    native.wake()
    statement = comm:bcast(statement)
    if statement.quit then return end
    local outcome = execute(native, world, private, statement)
    native.end_output(mark)
    local outcomes = comm:gather(outcome)
    if session and outcomes then
      session:record(outcomes)
      report(native.write, statement, outcomes)
      if statement.declares_local then native.write(LOCAL_HINT, true) end
    end
  end
end
