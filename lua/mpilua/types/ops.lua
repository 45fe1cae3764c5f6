---@meta mpilua.ops

---Ready operators, `require "mpilua.ops"`. Each is a plain function that may change its operands.
---@class mpilua.Ops
local ops = {}

---@class mpilua.Moments
---@field n integer
---@field mean number
---@field variance number Of the population: divided by `n`.
---@field min number
---@field max number

---Joins two strings, or appends the right list to the left one.
---@generic T: string|any[]
---@param left T
---@param right T
---@return T
function ops.concat(left, right) end

---Adds the members of the right set to the left one. A set is `{[member] = true}`.
---@param left table<any, boolean>
---@param right table<any, boolean>
---@return table<any, boolean>
function ops.union(left, right) end

---An operator on maps, which combines the values of a key that both have with `op`.
---@param op mpilua.Reducer
---@return fun(left: table, right: table): table
function ops.merge(op) end

---An operator on records, which combines each field with the operator of that name.
---@param operators table<any, mpilua.Reducer>
---@return fun(left: table, right: table): table
function ops.fields(operators) end

---`op`, extended so that nil means no contribution.
---@param op mpilua.Reducer
---@return fun(left: any, right: any): any
function ops.optional(op) end

---An operator that merges lists made by `topk_of` into their `k` greatest items, greatest first.
---@param k integer
---@param less? fun(a: any, b: any): boolean `<` by default.
---@return fun(left: any[], right: any[]): any[]
function ops.topk(k, less) end

---A new list of the `k` greatest items, greatest first. Equal items keep their order.
---@param list any[]|mpilua.Array
---@param k integer
---@param less? fun(a: any, b: any): boolean `<` by default.
---@return any[]
function ops.topk_of(list, k, less) end

---The moments of two sets of numbers taken together, without losing precision far from zero.
---@param left mpilua.Moments
---@param right mpilua.Moments
---@return mpilua.Moments
function ops.moments(left, right) end

---The moments of a list or real array. Those of an empty one are the identity of `ops.moments`.
---@param numbers number[]|mpilua.Array
---@return mpilua.Moments
function ops.moments_of(numbers) end

---Adds a number to a record, or starts one, and returns it.
---@param record mpilua.Moments?
---@param x number
---@return mpilua.Moments
function ops.moments_add(record, x) end

return ops
