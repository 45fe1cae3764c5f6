---@meta

---@class mpilua.Comm
local Comm = {}

---This rank's share of the keys of all ranks' maps, each with its values reduced in rank order.
---@generic K
---@param map table<K, any> The keys are strings, numbers or booleans.
---@param op mpilua.Reducer
---@return table<K, any>
function Comm:reduce_by_key(map, op) end

---This rank's block, as by `mpi.partition`, of all ranks' values, stably sorted.
---@generic T: any[]|mpilua.Array
---@param values T A list, or an array of elements or rows.
---@param less? mpilua.SortOptions|fun(a: any, b: any): any Whether `a` goes first; by default `<`.
---@return T
function Comm:sort(values, less) end
