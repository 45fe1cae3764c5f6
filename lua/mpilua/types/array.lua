---@meta

---@class mpilua
local mpi = {}

---@class mpilua.Comm
local Comm = {}

---@alias mpilua.Dtype
---| "int8" | "int16" | "int32" | "int64" | "uint8" | "uint16" | "uint32" | "uint64"
---| "float32" | "float64" | "complex64" | "complex128" | "bool"

---A number; `{re, im}` in a complex array; a boolean in a bool array.
---@alias mpilua.Element any

---Elements of one type, contiguous and row-major, along one axis or more. `a[i]` is an element or,
---with several axes, a view of a row; indices count from 1. `#a` is the number of rows.
---@class mpilua.Array: userdata
---@field dtype mpilua.Dtype The type of the elements.
---@field shape integer[] The length of each axis.
---@field size integer The number of elements.
---@field [integer] any
---@operator len: integer
---@operator unm: mpilua.Array
---@operator add(mpilua.Array|number|number[]): mpilua.Array
---@operator sub(mpilua.Array|number|number[]): mpilua.Array
---@operator mul(mpilua.Array|number|number[]): mpilua.Array
---@operator div(mpilua.Array|number|number[]): mpilua.Array
local Array = {}

---An array with the shape and elements of a nested list, whose rows may be arrays.
---@param dtype mpilua.Dtype
---@param list table|mpilua.Array
---@return mpilua.Array
function mpi.array(dtype, list) end

---An array of zeros. The lengths of its axes are the arguments, or one list.
---@param dtype mpilua.Dtype
---@param ... integer|integer[]
---@return mpilua.Array
function mpi.zeros(dtype, ...) end

---An array of one axis with a copy of the bytes, in this machine's byte order.
---@param dtype mpilua.Dtype
---@param bytes string
---@return mpilua.Array
function mpi.frombytes(dtype, bytes) end

---Whether the value is an array.
---@param value any
---@return boolean
function mpi.isarray(value) end

---The array in a NumPy .npy file.
---@param path string
---@return mpilua.Array
function mpi.load_npy(path) end

---The element at an index for each axis.
---@param ... integer
---@return mpilua.Element
function Array:get(...) end

---Stores the last argument at an index for each axis.
---@param ... integer|mpilua.Element
function Array:set(...) end

---A view of the rows from `first` to `last`, or to the end. `last = first - 1` gives no rows.
---@param first integer
---@param last? integer
---@return mpilua.Array
function Array:slice(first, last) end

---A view of the same elements in another shape, given as arguments or as one list.
---@param ... integer|integer[]
---@return mpilua.Array
function Array:reshape(...) end

---A copy with memory of its own.
---@return mpilua.Array
function Array:copy() end

---A copy in another dtype. Floats round; a value that an integer dtype cannot hold is an error.
---@param dtype mpilua.Dtype
---@return mpilua.Array
function Array:astype(dtype) end

---The elements as a nested list.
---@return table
function Array:totable() end

---The elements' bytes, in this machine's byte order.
---@return string
function Array:tobytes() end

---An array of `f(x)` for every element `x`, of the same dtype unless one is given.
---@param f fun(x: mpilua.Element): mpilua.Element
---@param dtype? mpilua.Dtype
---@return mpilua.Array
function Array:map(f, dtype) end

---A copy whose axis `i` is this array's axis `axes[i]`. By default the axes are reversed.
---@param axes? integer[]
---@return mpilua.Array
function Array:transpose(axes) end

---A copy of the box from the indices `lo` to the indices `hi`, both included.
---@param lo integer[]
---@param hi integer[]
---@param options? mpilua.OutOptions
---@return mpilua.Array
function Array:block(lo, hi, options) end

---Sets every element, and returns the array.
---@param value mpilua.Element
---@return mpilua.Array
function Array:fill(value) end

---Copies an array or nested list of the same shape into this array, and returns this array.
---@param source mpilua.Array|table
---@return mpilua.Array
function Array:assign(source) end

---Copies an array or nested list into the box that starts at `lo`, and returns this array.
---@param lo integer[]
---@param source mpilua.Array|table
---@return mpilua.Array
function Array:set_block(lo, source) end

---Sets this array `a` to `alpha * x + beta * a`, and returns it.
---@param alpha mpilua.Element
---@param x mpilua.Array
---@param beta? mpilua.Element 1 by default.
---@return mpilua.Array
function Array:axpby(alpha, x, beta) end

---The sum of all elements, accumulated in 64 bits. Of a bool array, how many are true.
---@return mpilua.Element
function Array:sum() end

---The sum of the products of corresponding elements, accumulated in 64 bits.
---@param other mpilua.Array
---@return mpilua.Element
function Array:dot(other) end

---The least element, or NaN if there is one.
---@return number
function Array:min() end

---The greatest element, or NaN if there is one.
---@return number
function Array:max() end

---Writes a NumPy .npy file. If that fails, an old file stays as it was.
---@param path string
function Array:save_npy(path) end

---This rank's block of the rows in a .npy file, as cut by `mpi.partition`. Collective.
---@param path string
---@return mpilua.Array rows
---@return integer first The index in the file of the first of these rows.
---@return integer total The number of rows in the file.
function Comm:load_npy(path) end

---Writes every rank's rows, in rank order, as one .npy file, replaced atomically. Collective.
---@param path string
---@param rows mpilua.Array
function Comm:save_npy(path, rows) end

---The correctly rounded sum of all ranks' numbers: the same bits for any rank count, split or
---order. Collective.
---@param numbers number|number[]|mpilua.Array
---@return number
function Comm:exact_sum(numbers) end
