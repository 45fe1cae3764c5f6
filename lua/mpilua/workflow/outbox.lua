-- The outcomes that a rank of comm:map has yet to send to the root. They go in pieces, so that the
-- root never holds more than one that it has not rebuilt. Each piece is also a request, whose verb
-- is "draw", "fetch", "stop", "leave" or none.
local Packer = require "mpilua.workflow.packer"

local PIECE_BYTES, NUMBER_BYTES = 1 << 18, Packer.size(0)

---@class mpilua.Outbox
---@field channel mpilua.Comm
---@field root integer
---@field is_recorded boolean whether the checkpoint and the progress bar have had the outcomes
---@field pieces table[] the last one has room
---@field bytes integer in that one
---@field classes? string those of the last outcome that had any
local Outbox = {}
Outbox.__index = Outbox

---@private
function Outbox:start_piece()
  self.pieces[#self.pieces + 1] = { outcomes = {}, count = 0, is_recorded = self.is_recorded }
  self.bytes = 0
end

---@param channel mpilua.Comm
---@param root integer
---@param is_recorded boolean
---@return mpilua.Outbox
function Outbox.new(channel, root, is_recorded)
  local self = { channel = channel, root = root, is_recorded = is_recorded, pieces = {} }
  setmetatable(self, Outbox):start_piece()
  return self
end

---@param index integer
---@param outcome mpilua.TaskOutcome
function Outbox:add(index, outcome)
  if self.bytes >= PIECE_BYTES then self:start_piece() end
  local piece = self.pieces[#self.pieces]
  local count, outcomes, kind = piece.count + 1, piece.outcomes, type(outcome)
  piece.count, outcomes[2 * count - 1], outcomes[2 * count] = count, index, outcome
  self.bytes = self.bytes + (kind == "number" and NUMBER_BYTES or Packer.size(outcome))
  if kind == "table" and outcome.classes then
    -- Equal strings from a child process become one, to hold and to send.
    if outcome.classes ~= self.classes then
      self.classes, self.bytes = outcome.classes, self.bytes + #outcome.classes
    end
    outcome.classes = self.classes
  end
end

---@return boolean
function Outbox:is_full()
  return self.bytes >= PIECE_BYTES
end

---Sends all that there is, with this request at its end.
---@param verb string?
---@param task integer?
function Outbox:send(verb, task)
  local pieces = self.pieces
  pieces[#pieces].verb, pieces[#pieces].task = verb, task
  for position = 1, #pieces do
    self.channel:send(pieces[position], self.root)
    pieces[position] = nil
  end
  self:start_piece()
end

return Outbox
