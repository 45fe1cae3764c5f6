---@meta

---@class mpilua
local mpi = {}

---@class mpilua.Array
local Array = {}

---@class mpilua.Comm
local Comm = {}

---@class mpilua.AxisOptions
---@field axis? integer The axis to go along, from 1.

---@class mpilua.ArrayMapOptions
---@field dtype? mpilua.Dtype Of the result; by default that of `out`, or else of the first array.
---@field out? mpilua.Array Receives the result. May be an input.

---An array of `f(x)` for every element `x`, of the same dtype unless one is given.
---@param f fun(x: mpilua.Element): mpilua.Element
---@param dtype? mpilua.Dtype
---@return mpilua.Array
function Array:map(f, dtype) end

---An array of `f` on the elements of several arrays and numbers, broadcast, in one pass. A table of
---options may come last.
---@param f fun(...: mpilua.Element): mpilua.Element
---@param ... mpilua.Array|number|boolean|mpilua.ArrayMapOptions
---@return mpilua.Array
function mpi.map(f, ...) end

---Sets this array `a` to `alpha * x + beta * a`, and returns it.
---@param alpha mpilua.Element
---@param x mpilua.Array
---@param beta? mpilua.Element 1 by default.
---@return mpilua.Array
function Array:axpby(alpha, x, beta) end

---The sum of all elements, or the sums along an axis, in 64 bits. Of a bool array, how many are
---true.
---@param options? mpilua.AxisOptions
---@return any
function Array:sum(options) end

---The sum of the products of corresponding elements, accumulated in 64 bits.
---@param other mpilua.Array
---@return mpilua.Element
function Array:dot(other) end

---The least element, or the least along an axis; NaN if there is one.
---@param options? mpilua.AxisOptions
---@return any
function Array:min(options) end

---The greatest element, or the greatest along an axis; NaN if there is one.
---@param options? mpilua.AxisOptions
---@return any
function Array:max(options) end

---The index of the first least element or NaN: among all elements, or along an axis.
---@param options? mpilua.AxisOptions
---@return any
function Array:argmin(options) end

---The index of the first greatest element or NaN: among all elements, or along an axis.
---@param options? mpilua.AxisOptions
---@return any
function Array:argmax(options) end

---`a[1] op a[2] op ...`, or the same along another axis.
---@param op mpilua.Reducer
---@param options? mpilua.AxisOptions
---@return any
function Array:reduce(op, options) end

---An array whose row `i` is `a[1] op ... op a[i]`, or the same along another axis.
---@param op mpilua.Reducer
---@param options? mpilua.AxisOptions
---@return mpilua.Array
function Array:scan(op, options) end

---The matrix product, of float or complex matrices and vectors. Two vectors give a number.
---@param other mpilua.Array
---@param options? mpilua.OutOptions
---@return any
function Array:matmul(other, options) end

---The correctly rounded sum of all ranks' numbers: the same bits for any rank count, split or
---order. Collective.
---@param numbers number|number[]|mpilua.Array
---@return number
function Comm:exact_sum(numbers) end
