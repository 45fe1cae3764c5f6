-- Collects the encodings that the workflows drop. Lua's own pace lets a heap that is filling with
-- results reach twice their size; this keeps our share of its garbage to a tenth.
local garbage = {}

local LEAST_BYTES, SHARE = 2 << 20, 0.1

local dropped = 0

---Notes that about so many bytes are no longer needed.
---@param bytes integer
function garbage.add(bytes)
  dropped = dropped + bytes
  if dropped < LEAST_BYTES or not collectgarbage("isrunning") then return end
  if dropped < SHARE * 1024 * collectgarbage("count") then return end
  dropped = 0
  collectgarbage()
end

return garbage
