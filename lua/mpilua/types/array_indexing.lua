---@meta

---@class mpilua
local mpi = {}

---@class mpilua.Array
local Array = {}

---An array of an integer dtype, or a list. They count from 1.
---@alias mpilua.Indices mpilua.Array|integer[]

---The rows at those indices.
---@param indices mpilua.Indices
---@param options? mpilua.OutOptions
---@return mpilua.Array
function Array:take(indices, options) end

---Stores rows at those indices, or combines them with what is there, in order. Returns this array.
---@param indices mpilua.Indices
---@param values mpilua.Array|table|mpilua.Element A row for each index, one row, or one number.
---@param op? mpilua.Builtin|mpilua.Elementwise
---@return mpilua.Array
function Array:put(indices, values, op) end

---How often each of 1 to `n` is among these indices, or the sum of its weights.
---@param n integer
---@param weights? mpilua.Array|table A number or a row for each index.
---@return mpilua.Array
function Array:bincount(n, weights) end

---The rows where the mask is true.
---@param mask mpilua.Array|boolean[]
---@return mpilua.Array
function Array:compress(mask) end

---The indices at which this bool array is true.
---@return mpilua.Array
function Array:nonzero() end

---A copy in ascending order, with NaN last.
---@return mpilua.Array
function Array:sorted() end

---The indices that would sort this array. Equal elements keep their order.
---@return mpilua.Array
function Array:argsort() end

---For each value, the index of the first element of this sorted array that is not less.
---@param values mpilua.Array|table|mpilua.Element
---@return any indices An array, or for a single value an integer.
function Array:searchsorted(values) end

---The distinct elements, in ascending order.
---@return mpilua.Array values
---@return mpilua.Array inverse For each element, its index in `values`.
---@return mpilua.Array counts How often each value occurs.
function Array:unique() end

---The block of `mpi.partition(n, parts, rank)` that holds item `i`.
---@param n integer
---@param parts integer
---@param i integer From 1.
---@return integer rank From 0.
function mpi.owner(n, parts, i) end
