---@meta

---@class mpilua.Comm
local Comm = {}

---Starts `barrier`, and returns at once. The request gives what that gives, or raises.
---@return mpilua.Request
function Comm:ibarrier() end

---Starts `bcast`, and returns at once. The request gives what that gives, or raises.
---@param value any Only the root's is used.
---@param root? integer|mpilua.RootOptions
---@return mpilua.Request
function Comm:ibcast(value, root) end

---Starts `gather`, and returns at once. The request gives what that gives, or raises.
---@param value any
---@param root? integer|mpilua.RootOptions
---@return mpilua.Request
function Comm:igather(value, root) end

---Starts `allgather`, and returns at once. The request gives what that gives, or raises.
---@param value any
---@return mpilua.Request
function Comm:iallgather(value) end

---Starts `scatter`, and returns at once. The request gives what that gives, or raises.
---@param list any[]? Only the root's is used. With nil entries it needs the field `n`.
---@param root? integer|mpilua.RootOptions
---@return mpilua.Request
function Comm:iscatter(list, root) end

---Starts `alltoall`, and returns at once. The request gives what that gives, or raises.
---@param list any[] With nil entries it needs the field `n`.
---@return mpilua.Request
function Comm:ialltoall(list) end

---Starts `reduce`, and returns at once. The request gives what that gives, or raises.
---@param value any
---@param op mpilua.Reducer
---@param root? integer|mpilua.RootOptions
---@return mpilua.Request
function Comm:ireduce(value, op, root) end

---Starts `allreduce`, and returns at once. The request gives what that gives, or raises.
---@param value any
---@param op mpilua.Reducer
---@param options? mpilua.OutOptions
---@return mpilua.Request
function Comm:iallreduce(value, op, options) end

---Starts `scan`, and returns at once. The request gives what that gives, or raises.
---@param value any
---@param op mpilua.Reducer
---@param options? mpilua.OutOptions
---@return mpilua.Request
function Comm:iscan(value, op, options) end

---Starts `exscan`, and returns at once. The request gives what that gives, or raises.
---@param value any
---@param op mpilua.Reducer
---@param options? mpilua.ExscanOptions
---@return mpilua.Request
function Comm:iexscan(value, op, options) end

---Starts `reduce_scatter`, and returns at once. The request gives what that gives, or raises.
---@param list any[] A rank list. With nil entries it needs the field `n`.
---@param op mpilua.Reducer
---@return mpilua.Request
function Comm:ireduce_scatter(list, op) end

---Starts `gatherv`, and returns at once. The request gives what that gives, or raises.
---@param array mpilua.Array
---@param root? integer|mpilua.GathervOptions
---@return mpilua.Request
function Comm:igatherv(array, root) end

---Starts `allgatherv`, and returns at once. The request gives what that gives, or raises.
---@param array mpilua.Array
---@param options? mpilua.JoinOptions
---@return mpilua.Request
function Comm:iallgatherv(array, options) end

---Starts `scatterv`, and returns at once. The request gives what that gives, or raises.
---@param array mpilua.Array? Only the root's is used.
---@param root? integer|mpilua.ScattervOptions
---@return mpilua.Request
function Comm:iscatterv(array, root) end

---Starts `alltoallv`, and returns at once. The request gives what that gives, or raises.
---@param arrays mpilua.Array[]|mpilua.Array A rank list, or one array cut by the option `counts`.
---@param options? mpilua.AlltoallvOptions
---@return mpilua.Request
function Comm:ialltoallv(arrays, options) end
