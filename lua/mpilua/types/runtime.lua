---@meta mpilua

---The module. Requiring it starts MPI if nobody has; there is no init or finalize call.
---Ranks count from 0. Lists count from 1, so a rank list has rank `r` at `list[r + 1]`.
---@class mpilua
---@field world mpilua.Comm Every rank of the job.
---@field self mpilua.Comm This rank alone.
---@field version string The version of mpilua.
---@field library_version string How the MPI library describes itself.
local mpi = {}

---What a rank has done so far. The figures follow the protocol, which may change.
---@class mpilua.Stats
---@field messages integer Messages sent.
---@field bytes integer Bytes sent.
---@field op_calls integer Times that two operands were combined.
---@field wait_seconds number Time spent waiting for other ranks.

---Seconds since some moment in the past, for timing.
---@return number
function mpi.wtime() end

---Waits without using the processor. Pending messages keep moving.
---@param seconds number
function mpi.sleep(seconds) end

---The name of the machine that this rank runs on.
---@return string
function mpi.hostname() end

---Ends the whole job at once with that exit status (1 where it would read as 0).
---@param code? integer
function mpi.abort(code) end

---What this rank has sent, combined and waited so far.
---@return mpilua.Stats
function mpi.stats() end

---Block `rank` of `1..n` cut into `parts` blocks. Sizes differ by at most one, larger first; an
---empty block has `last = first - 1`.
---@param n integer
---@param parts integer
---@param rank integer From 0.
---@return integer first
---@return integer last
function mpi.partition(n, parts, rank) end

---How many rows come before each block, then the total: `{2, 3}` gives `{0, 2, 5}`.
---@param counts integer[]
---@return integer[]
function mpi.offsets(counts) end

return mpi
