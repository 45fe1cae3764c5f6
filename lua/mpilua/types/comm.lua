---@meta

---A communicator: some ranks, and a channel of their own. Every rank must make the same collective
---calls in the same order. A collective fails on all ranks or on none, and never changes its input.
---@class mpilua.Comm
---@field rank integer This rank's number, from 0.
---@field size integer The number of ranks.
local Comm = {}

---An ordered set of ranks.
---@class mpilua.Group
---@field rank integer? This rank's number in the group; nil if it is outside.
---@field size integer The number of ranks.
local Group = {}

---@class mpilua.OutOptions
---@field out? mpilua.Array Receives the result, whose dtype and shape it has. May be the input.

---@class mpilua.RootOptions: mpilua.OutOptions
---@field root? integer 0 by default.

---@class mpilua.ExscanOptions: mpilua.OutOptions
---@field initial? any Rank 0's goes before its value, and is its result.

---@class mpilua.JoinOptions: mpilua.OutOptions
---@field flat? boolean Join any shapes into one axis, and count elements.

---@class mpilua.GathervOptions: mpilua.JoinOptions
---@field root? integer 0 by default.

---@class mpilua.ScattervOptions: mpilua.RootOptions
---@field counts? integer[]|mpilua.Array The root's row counts; as by `mpi.partition` by default.

---@class mpilua.AlltoallvOptions: mpilua.JoinOptions
---@field counts? integer[]|mpilua.Array How many rows of a single array go to each rank.

---A function or callable `op(left, right)`, a built-in such as `mpi.SUM`, or the result of
---`mpi.elementwise`. It must be associative and need not commute, and may change its arguments.
---@alias mpilua.Reducer (fun(left: any, right: any): any)|table|userdata

---Returns once every rank has called it.
function Comm:barrier() end

---The root's value, on every rank. The root gets the very value it gave.
---@param value any Only the root's is used.
---@param root? integer|mpilua.RootOptions
---@return any
function Comm:bcast(value, root) end

---A rank list of every rank's value on the root, nil elsewhere.
---@param value any
---@param root? integer|mpilua.RootOptions
---@return any[]?
function Comm:gather(value, root) end

---A rank list of every rank's value, on every rank.
---@param value any
---@return any[]
function Comm:allgather(value) end

---This rank's entry of the root's rank list.
---@param list any[]? Only the root's is used. With nil entries it needs the field `n`.
---@param root? integer|mpilua.RootOptions
---@return any
function Comm:scatter(list, root) end

---Sends each entry of a rank list to its rank, and returns what each rank had for this one.
---@param list any[] With nil entries it needs the field `n`.
---@return any[]
function Comm:alltoall(list) end

---`alltoall` for rank lists that are mostly nil, at a cost that follows the entries.
---@param list table<integer, any> The value for rank `r` at `r + 1`.
---@return table<integer, any>
function Comm:exchange(list) end

---`v0 op v1 op ...` on the root, nil elsewhere.
---@param value any
---@param op mpilua.Reducer
---@param root? integer|mpilua.RootOptions
---@return any
function Comm:reduce(value, op, root) end

---`v0 op v1 op ...` on every rank, its floats equal bit for bit.
---@param value any
---@param op mpilua.Reducer
---@param options? mpilua.OutOptions
---@return any
function Comm:allreduce(value, op, options) end

---`v0 op ... op v_rank`: the reduction of the ranks up to this one.
---@param value any
---@param op mpilua.Reducer
---@param options? mpilua.OutOptions
---@return any
function Comm:scan(value, op, options) end

---The reduction of the ranks below this one; on rank 0, nil or the option `initial`.
---@param value any
---@param op mpilua.Reducer
---@param options? mpilua.ExscanOptions
---@return any
function Comm:exscan(value, op, options) end

---The reduction of every rank's entry for this rank.
---@param list any[] A rank list. With nil entries it needs the field `n`.
---@param op mpilua.Reducer
---@return any
function Comm:reduce_scatter(list, op) end

---Joins the ranks' arrays along the first axis, on the root; nil elsewhere.
---@param array mpilua.Array
---@param root? integer|mpilua.GathervOptions
---@return mpilua.Array? joined
---@return integer[]? counts The rows from each rank.
function Comm:gatherv(array, root) end

---Joins the ranks' arrays along the first axis, on every rank.
---@param array mpilua.Array
---@param options? mpilua.JoinOptions
---@return mpilua.Array joined
---@return integer[] counts The rows from each rank.
function Comm:allgatherv(array, options) end

---This rank's rows of the root's array.
---@param array mpilua.Array? Only the root's is used.
---@param root? integer|mpilua.ScattervOptions
---@return mpilua.Array
function Comm:scatterv(array, root) end

---Sends rows to each rank, and joins the rows that each rank had for this one.
---@param arrays mpilua.Array[]|mpilua.Array A rank list, or one array cut by the option `counts`.
---@param options? mpilua.AlltoallvOptions
---@return mpilua.Array joined
---@return integer[] counts The rows from each rank.
function Comm:alltoallv(arrays, options) end

---A collective `pcall`: `true` and the results of `f` if it returned on every rank, else
---`false, err, failed_rank` on all. Ranks waiting inside `f` are released, and the messages of the
---failed scope are dropped.
---@param f function
---@param ... any The arguments of `f`.
---@return boolean ok
---@return any ...
function Comm:try(f, ...) end

---A communicator of the same ranks, whose traffic never matches this one's. Collective.
---@return mpilua.Comm
function Comm:dup() end

---A communicator of the ranks that give the same color, ordered by key, then rank. Collective.
---@param color integer? With nil, this rank joins none and gets nil.
---@param key? integer
---@return mpilua.Comm?
function Comm:split(color, key) end

---A communicator of the ranks on this rank's node. Collective.
---@return mpilua.Comm
function Comm:split_shared() end

---A communicator of the group's ranks, in its order; nil for those outside it. Collective.
---@param group mpilua.Group
---@return mpilua.Comm?
function Comm:create(group) end

---A communicator whose ranks form a grid. Collective.
---@param dims integer[] The ranks along each axis; 0 lets mpilua choose.
---@param periodic? boolean[] Which axes wrap around; none by default.
---@return mpilua.Cart
function Comm:cart(dims, periodic) end

---Releases the communicator without waiting for other ranks, as `<close>` and the collector do.
function Comm:free() end

---The group of this communicator's ranks.
---@return mpilua.Group
function Comm:group() end

---The group of just these ranks of this group, in the order given.
---@param ranks integer[]
---@return mpilua.Group
function Group:incl(ranks) end

---The group without these ranks of it.
---@param ranks integer[]
---@return mpilua.Group
function Group:excl(ranks) end
