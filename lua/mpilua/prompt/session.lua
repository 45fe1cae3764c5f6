-- Rank 0's side of the prompt: it reads statements, keeps a log of them, and deals by itself with
-- the commands that concern no other rank.
local complete = require "mpilua.prompt.complete"
local definitions = require "mpilua.prompt.definitions"
local edit = require "mpilua.prompt.edit"
local help = require "mpilua.prompt.help"
local parse = require "mpilua.prompt.parse"
local save = require "mpilua.prompt.save"
local sources = require "mpilua.prompt.sources"

---@class mpilua.PromptSession: mpilua.PromptParser
---@field native mpilua.PromptNative
---@field topics mpilua.PromptTopics
---@field preamble string
---@field log mpilua.PromptStatement[] all that were run, by number
---@field last_text string what :edit alone opens, even if it did not compile
local Session = {}
Session.__index = Session

---@param native mpilua.PromptNative
---@param size integer
---@param preamble string Lua code that does what the command line did before the prompt
---@return mpilua.PromptSession
function Session.new(native, size, preamble)
  return setmetatable({ native = native, size = size, preamble = preamble, log = {},
    last_text = "", topics = definitions(native.types()) }, Session)
end

---Notes a whole text, however it was parsed, for Up and for :edit.
---@param text? string
---@param statement? mpilua.PromptStatement
function Session:remember(text, statement)
  if not (text and text:find("%S")) then return end
  self.native.remember(text)
  if statement then statement.typed = text end
  if not statement or statement.source then self.last_text = text end
end

---Reads lines until they make a whole statement.
---@return mpilua.PromptStatement?
---@return string? complaint
function Session:read()
  local function completer(text) return complete(text, self.topics) end
  local text, statement, complaint, unfinished
  repeat
    local line = self.native.read(text and ">> " or "> ", completer)
    if not line then
      self:remember(text)
      if line == false then return nil end
      return { quit = true }, complaint
    end
    text = (text and text .. "\n" or "") .. line:gsub("\r$", "")
    statement, complaint, unfinished = parse(self, text)
  until not unfinished
  self:remember(text, statement)
  return statement, complaint
end

---@param name string
---@return string
function Session:help(name)
  local found = sources.definition(sources.look_up((name:gsub("%(%)$", ""))), self.log)
  if not found then return help.text(self.topics, name) end
  local place = found.typed and "the prompt" or found.place
  return ("%s is defined at %s\n%s"):format(name, place, found.lines or "")
end

---Carries out a command of rank 0's own, which may lead to a statement.
---@param command mpilua.PromptStatement
---@return mpilua.PromptStatement?
---@return string? complaint
function Session:carry_out(command)
  if command.help then return self.native.write(self:help(command.help)) end
  if command.save then
    local reply, complaint = save(command.save, self.log, self.size, self.preamble)
    return reply and self.native.write(reply), complaint
  end
  local text, complaint = edit(self, command.edit)
  if not text then return nil, complaint end
  local statement, syntax_error = parse(self, text)
  self:remember(text, statement)
  return statement, syntax_error
end

---The next statement for all ranks.
---@return mpilua.PromptStatement
function Session:next()
  local statement, complaint
  repeat
    if statement then
      statement, complaint = self:carry_out(statement)
    else
      statement, complaint = self:read()
    end
    if complaint then self.native.write("error: " .. complaint .. "\n", true) end
  until statement and (statement.source or statement.quit)
  ---@cast statement -nil
  statement.number = #self.log + 1
  self.log[statement.number] = statement
  return statement
end

---Notes how the last statement went.
---@param outcomes mpilua.PromptOutcome[]
function Session:record(outcomes)
  local statement = self.log[#self.log]
  statement.succeeded = true
  for _, outcome in ipairs(outcomes) do
    statement.succeeded = statement.succeeded and not outcome.failure
    statement.sets_result = statement.sets_result or outcome.sets_result
  end
end

return Session
