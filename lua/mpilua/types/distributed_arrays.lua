---@meta

---@class mpilua.Comm
local Comm = {}

---A plan for reaching rows of an array that is spread over the ranks in order.
---@class mpilua.Route
local Route = {}

---@class mpilua.SortOptions
---@field key integer The column of a matrix by which its rows are ordered.

---Plans the traffic for some rows of a spread array, once for many uses. Collective.
---@param count integer How many rows this rank owns. Those of lower ranks come first.
---@param indices mpilua.Indices The rows of the whole that it wants, in any order, with repeats.
---@return mpilua.Route
function Comm:route(count, indices) end

---The wanted rows. Collective.
---@param owned mpilua.Array This rank's rows.
---@param options? mpilua.OutOptions
---@return mpilua.Array
function Route:get(owned, options) end

---Stores values in the wanted rows, or combines them with what is there, and returns `owned`.
---Collective.
---@param owned mpilua.Array This rank's rows, which are changed in place.
---@param values mpilua.Array|table|mpilua.Element A row for each index, one row, or one number.
---@param op? mpilua.Builtin|mpilua.Elementwise
---@return mpilua.Array
function Route:put(owned, values, op) end

---The exact quantiles of all ranks' elements, interpolated as NumPy does by default. Collective.
---@param array mpilua.Array
---@param fractions number[]|mpilua.Array From 0 to 1, and the same on all ranks.
---@return number[]
function Comm:quantiles(array, fractions) end

---An array of zeros that exists once on each host, for all its ranks. A barrier makes one rank's
---stores visible to the others. Collective.
---@param dtype mpilua.Dtype
---@param ... integer|integer[] The lengths of the axes, or one list of them.
---@return mpilua.Array
function Comm:shared(dtype, ...) end
