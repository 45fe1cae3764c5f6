---@meta

---@class mpilua
---@field ANY_SOURCE integer As a source, matches a message from any rank.
---@field ANY_TAG integer As the tag of a receive, matches any tag.
---@field PROC_NULL integer As a partner, nobody: a send does nothing and a receive gives nil.
---@field TAG_UB integer The greatest tag.
local mpi = {}

---@class mpilua.Comm
local Comm = {}

---A send, a receive or a collective under way. It keeps its buffers alive, even if it is dropped.
---@class mpilua.Request
local Request = {}

---@class mpilua.RecvOptions
---@field source? integer `mpi.ANY_SOURCE` by default.
---@field tag? integer `mpi.ANY_TAG` by default.
---@field out? mpilua.Array Receives the message, an array of its dtype and shape.

---@class mpilua.SendrecvOptions
---@field dest integer
---@field source? integer `mpi.ANY_SOURCE` by default.
---@field tag? integer The tag to send with; 0 by default.
---@field recv_tag? integer The tag to receive; `tag` by default.
---@field out? mpilua.Array Receives the message, an array of its dtype and shape.

---@class mpilua.TestOptions
---@field timeout? number How many seconds to wait at most; 0 by default.

---Sends any value. May block until a receive matches it.
---@param value any
---@param dest integer
---@param tag? integer From 0, the default, to `mpi.TAG_UB`.
function Comm:send(value, dest, tag) end

---As `send`, but returns only once a receive has matched.
---@param value any
---@param dest integer
---@param tag? integer
function Comm:ssend(value, dest, tag) end

---Waits for a message, by default from any rank and with any tag.
---@param source? integer|mpilua.RecvOptions
---@param tag? integer
---@return any value
---@return integer source
---@return integer tag
function Comm:recv(source, tag) end

---Sends and receives at once, so that ranks in a ring do not wait for each other.
---@param value any
---@param options mpilua.SendrecvOptions
---@return any value
---@return integer source
---@return integer tag
function Comm:sendrecv(value, options) end

---Waits until there is a message that `recv` would take, and leaves it there.
---@param source? integer
---@param tag? integer
---@return integer source
---@return integer tag
function Comm:probe(source, tag) end

---`probe` without waiting: nil if there is no such message.
---@param source? integer
---@param tag? integer
---@return integer? source
---@return integer? tag
function Comm:iprobe(source, tag) end

---Starts to send the value as it is now. Leave arrays unchanged until the request is done.
---@param value any
---@param dest integer
---@param tag? integer
---@return mpilua.Request
function Comm:isend(value, dest, tag) end

---As `isend`, but done only once a receive has matched.
---@param value any
---@param dest integer
---@param tag? integer
---@return mpilua.Request
function Comm:issend(value, dest, tag) end

---Starts a receive of a value of any size.
---@param source? integer|mpilua.RecvOptions
---@param tag? integer
---@return mpilua.Request
function Comm:irecv(source, tag) end

---Waits until the request is done, and gives what the blocking call does, as often as asked.
---@return any value
---@return integer source
---@return integer tag
function Request:wait() end

---Whether the request is done, and if so what `wait` gives.
---@param options? mpilua.TestOptions
---@return boolean done
---@return any value
---@return integer? source
---@return integer? tag
function Request:test(options) end

---Withdraws a receive that has not matched, and says whether it did. Waiting on it then raises.
---@return boolean
function Request:cancel() end

---Waits for all the requests, and returns the list of their values.
---@param requests mpilua.Request[]
---@return any[]
function mpi.waitall(requests) end

---`waitall` without waiting: false if any request is pending.
---@param requests mpilua.Request[]
---@param options? mpilua.TestOptions
---@return any[]|false
function mpi.testall(requests, options) end

---Waits for one request that no wait or test has reported yet; nil if none is left.
---@param requests mpilua.Request[]
---@return integer? index
---@return any value
---@return integer? source
---@return integer? tag
function mpi.waitany(requests) end

---`waitany` without waiting: false if none is ready.
---@param requests mpilua.Request[]
---@param options? mpilua.TestOptions
---@return integer|false|nil index
---@return any value
---@return integer? source
---@return integer? tag
function mpi.testany(requests, options) end

---Waits for at least one request, and lists the indices newly finished; nil if none is left.
---@param requests mpilua.Request[]
---@return integer[]?
function mpi.waitsome(requests) end

---`waitsome` without waiting: the list may be empty.
---@param requests mpilua.Request[]
---@param options? mpilua.TestOptions
---@return integer[]?
function mpi.testsome(requests, options) end
