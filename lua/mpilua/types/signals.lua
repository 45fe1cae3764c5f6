---@meta

---@class mpilua.Comm
local Comm = {}

---Collective: has any rank been told to stop? From the first call on, SIGTERM and SIGUSR1 no longer
---end the rank, so that the job can save its work. A second SIGTERM ends the job.
---@return "TERM"|"USR1"|nil signal The same on all ranks; "TERM" if both have come.
function Comm:should_stop() end
