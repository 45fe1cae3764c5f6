---@meta

---@class mpilua.Comm
local Comm = {}

---Every rank checks its options and must name the same root; otherwise the root's count.
---@class mpilua.MapOptions
---@field root? integer The rank that has the items and gets the results; 0 by default.
---@field chunk? integer How many items a rank takes at a time; 1 by default.
---@field progress? boolean Report the count, rate and time left on stderr.
---@field root_works? boolean With false, the root runs tasks only if it is alone.
---@field keep_going? boolean Return the failures, by index, instead of raising the first.
---@field checkpoint? string A file of the results so far: a rerun does only what is missing.

---Runs `f(item, index)` for each of the root's items, on whichever rank is free. The root gets the
---results in order; the other ranks get nil.
---@param f fun(item: any, index: integer): any Each rank runs its own.
---@param items? any[]|mpilua.Array Only the root's count. With nil entries it needs `n`.
---@param options? integer|mpilua.MapOptions The options, or just the root.
---@return any[]? results
---@return table<integer, string>? errors With `keep_going`: why items failed, by index.
function Comm:map(f, items, options) end

---This rank's share of the keys of all ranks' maps, each with its values reduced in rank order.
---@generic K
---@param map table<K, any> The keys are strings, numbers or booleans.
---@param op mpilua.Reducer
---@return table<K, any>
function Comm:reduce_by_key(map, op) end

---This rank's block, as by `mpi.partition`, of all ranks' values, stably sorted.
---@generic T: any[]|mpilua.Array
---@param values T A list, or an array of elements or rows.
---@param less? fun(a: any, b: any): any Whether `a` goes before `b`; by default `<`, with NaN last.
---@return T
function Comm:sort(values, less) end
