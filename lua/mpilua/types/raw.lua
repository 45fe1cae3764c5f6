---@meta

---@class mpilua.Comm
---@field raw mpilua.Raw MPI's own calls on this communicator.

---MPI's own calls, on arrays: no agreement, no allocation and no recovery. Counts and
---displacements are rank lists, in elements; `send == recv` means in place.
---@class mpilua.Raw
local Raw = {}

---Sends the buffer.
---@param buffer mpilua.Array
---@param dest integer
---@param tag? integer
function Raw:send(buffer, dest, tag) end

---`raw:send` without waiting.
---@param buffer mpilua.Array
---@param dest integer
---@param tag? integer
---@return mpilua.Request
function Raw:isend(buffer, dest, tag) end

---Receives at most the buffer's elements.
---@param buffer mpilua.Array
---@param source? integer
---@param tag? integer
---@return integer count
---@return integer source
---@return integer tag
function Raw:recv(buffer, source, tag) end

---`raw:recv` without waiting.
---@param buffer mpilua.Array
---@param source? integer
---@param tag? integer
---@return mpilua.Request
function Raw:irecv(buffer, source, tag) end

---Returns once every rank has called it.
function Raw:barrier() end

---`raw:barrier` without waiting.
---@return mpilua.Request
function Raw:ibarrier() end

---Copies the root's buffer into everyone's.
---@param buffer mpilua.Array
---@param root? integer
function Raw:bcast(buffer, root) end

---`raw:bcast` without waiting.
---@param buffer mpilua.Array
---@param root? integer
---@return mpilua.Request
function Raw:ibcast(buffer, root) end

---Combines the ranks' buffers on the root.
---@param send mpilua.Array
---@param recv mpilua.Array?
---@param op userdata A built-in such as `mpi.SUM`.
---@param root? integer
function Raw:reduce(send, recv, op, root) end

---`raw:reduce` without waiting.
---@param send mpilua.Array
---@param recv mpilua.Array?
---@param op userdata A built-in such as `mpi.SUM`.
---@param root? integer
---@return mpilua.Request
function Raw:ireduce(send, recv, op, root) end

---Combines the ranks' buffers on every rank.
---@param send mpilua.Array
---@param recv mpilua.Array
---@param op userdata A built-in such as `mpi.SUM`.
function Raw:allreduce(send, recv, op) end

---`raw:allreduce` without waiting.
---@param send mpilua.Array
---@param recv mpilua.Array
---@param op userdata A built-in such as `mpi.SUM`.
---@return mpilua.Request
function Raw:iallreduce(send, recv, op) end

---Combines the buffers of the ranks up to this one.
---@param send mpilua.Array
---@param recv mpilua.Array
---@param op userdata A built-in such as `mpi.SUM`.
function Raw:scan(send, recv, op) end

---`raw:scan` without waiting.
---@param send mpilua.Array
---@param recv mpilua.Array
---@param op userdata A built-in such as `mpi.SUM`.
---@return mpilua.Request
function Raw:iscan(send, recv, op) end

---Combines the buffers of the ranks below this one.
---@param send mpilua.Array
---@param recv mpilua.Array
---@param op userdata A built-in such as `mpi.SUM`.
function Raw:exscan(send, recv, op) end

---`raw:exscan` without waiting.
---@param send mpilua.Array
---@param recv mpilua.Array
---@param op userdata A built-in such as `mpi.SUM`.
---@return mpilua.Request
function Raw:iexscan(send, recv, op) end

---Joins equal blocks on the root.
---@param send mpilua.Array
---@param recv mpilua.Array?
---@param root? integer
function Raw:gather(send, recv, root) end

---`raw:gather` without waiting.
---@param send mpilua.Array
---@param recv mpilua.Array?
---@param root? integer
---@return mpilua.Request
function Raw:igather(send, recv, root) end

---Deals out equal blocks of the root's buffer.
---@param send mpilua.Array?
---@param recv mpilua.Array
---@param root? integer
function Raw:scatter(send, recv, root) end

---`raw:scatter` without waiting.
---@param send mpilua.Array?
---@param recv mpilua.Array
---@param root? integer
---@return mpilua.Request
function Raw:iscatter(send, recv, root) end

---Joins equal blocks on every rank.
---@param send mpilua.Array
---@param recv mpilua.Array
function Raw:allgather(send, recv) end

---`raw:allgather` without waiting.
---@param send mpilua.Array
---@param recv mpilua.Array
---@return mpilua.Request
function Raw:iallgather(send, recv) end

---Trades an equal block with each rank.
---@param send mpilua.Array
---@param recv mpilua.Array
function Raw:alltoall(send, recv) end

---`raw:alltoall` without waiting.
---@param send mpilua.Array
---@param recv mpilua.Array
---@return mpilua.Request
function Raw:ialltoall(send, recv) end

---Joins blocks of any size on the root.
---@param send mpilua.Array
---@param recv mpilua.Array?
---@param counts integer[]|mpilua.Array|nil
---@param displacements integer[]|mpilua.Array|nil
---@param root? integer
function Raw:gatherv(send, recv, counts, displacements, root) end

---`raw:gatherv` without waiting.
---@param send mpilua.Array
---@param recv mpilua.Array?
---@param counts integer[]|mpilua.Array|nil
---@param displacements integer[]|mpilua.Array|nil
---@param root? integer
---@return mpilua.Request
function Raw:igatherv(send, recv, counts, displacements, root) end

---Deals out blocks of any size of the root's buffer.
---@param send mpilua.Array?
---@param counts integer[]|mpilua.Array|nil
---@param displacements integer[]|mpilua.Array|nil
---@param recv mpilua.Array
---@param root? integer
function Raw:scatterv(send, counts, displacements, recv, root) end

---`raw:scatterv` without waiting.
---@param send mpilua.Array?
---@param counts integer[]|mpilua.Array|nil
---@param displacements integer[]|mpilua.Array|nil
---@param recv mpilua.Array
---@param root? integer
---@return mpilua.Request
function Raw:iscatterv(send, counts, displacements, recv, root) end

---Joins blocks of any size on every rank.
---@param send mpilua.Array
---@param recv mpilua.Array
---@param counts integer[]|mpilua.Array
---@param displacements integer[]|mpilua.Array
function Raw:allgatherv(send, recv, counts, displacements) end

---`raw:allgatherv` without waiting.
---@param send mpilua.Array
---@param recv mpilua.Array
---@param counts integer[]|mpilua.Array
---@param displacements integer[]|mpilua.Array
---@return mpilua.Request
function Raw:iallgatherv(send, recv, counts, displacements) end

---Trades a block of any size with each rank.
---@param send mpilua.Array
---@param send_counts integer[]|mpilua.Array
---@param send_displacements integer[]|mpilua.Array
---@param recv mpilua.Array
---@param counts integer[]|mpilua.Array
---@param displacements integer[]|mpilua.Array
function Raw:alltoallv(send, send_counts, send_displacements, recv, counts, displacements) end

---`raw:alltoallv` without waiting.
---@param send mpilua.Array
---@param send_counts integer[]|mpilua.Array
---@param send_displacements integer[]|mpilua.Array
---@param recv mpilua.Array
---@param counts integer[]|mpilua.Array
---@param displacements integer[]|mpilua.Array
---@return mpilua.Request
function Raw:ialltoallv(send, send_counts, send_displacements, recv, counts, displacements) end

---Sends and receives at once.
---@param send mpilua.Array
---@param dest integer
---@param tag integer
---@param recv mpilua.Array
---@param source? integer
---@param recv_tag? integer
---@return integer count
---@return integer source
---@return integer tag
function Raw:sendrecv(send, dest, tag, recv, source, recv_tag) end

---Waits for a raw message without taking it.
---@param source? integer
---@param tag? integer
---@return integer source
---@return integer tag
---@return integer bytes
function Raw:probe(source, tag) end

---`raw:probe` without waiting: nil if there is none.
---@param source? integer
---@param tag? integer
---@return integer? source
---@return integer? tag
---@return integer? bytes
function Raw:iprobe(source, tag) end
