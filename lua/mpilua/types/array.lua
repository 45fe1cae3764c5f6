---@meta

---@class mpilua
local mpi = {}

---@class mpilua.Comm
local Comm = {}

---@alias mpilua.Dtype
---| "int8"
---| "int16"
---| "int32"
---| "int64"
---| "uint8"
---| "uint16"
---| "uint32"
---| "uint64"
---| "float32"
---| "float64"
---| "complex64"
---| "complex128"
---| "bool"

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
---@operator pow(mpilua.Array|number|number[]): mpilua.Array
---@operator idiv(mpilua.Array|number): mpilua.Array
---@operator mod(mpilua.Array|number): mpilua.Array
local Array = {}

---An array with the shape and elements of a nested list, whose rows may be arrays.
---@param dtype mpilua.Dtype
---@param list table|any[]|mpilua.Array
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

---An array of the numbers that `for x = first, last, step` counts.
---@param dtype mpilua.Dtype
---@param first number
---@param last number
---@param step? number 1 by default.
---@return mpilua.Array
function mpi.sequence(dtype, first, last, step) end

---The arrays joined along the first axis. They agree in dtype and in the other axes, except that
---one without rows joins anything.
---@param arrays mpilua.Array[]
---@return mpilua.Array
function mpi.concat(arrays) end

---@class mpilua.RandomOptions
---@field seed integer
---@field offset? integer How many elements of the stream come before these; 0 by default.

---@class mpilua.UniformOptions: mpilua.RandomOptions
---@field low? number The least value; for floats, 0 by default.
---@field high? number Floats stay below it, and it is 1 by default. Integers include it.

---Evenly distributed random numbers. Element `k` depends only on the seed and `offset + k`.
---@param dtype mpilua.Dtype An integer or float dtype.
---@param shape integer|integer[]
---@param options mpilua.UniformOptions
---@return mpilua.Array
function mpi.uniform(dtype, shape, options) end

---Normal random numbers of mean 0 and variance 1. Element `k` depends only on the seed and
---`offset + k`.
---@param dtype mpilua.Dtype A float dtype.
---@param shape integer|integer[]
---@param options mpilua.RandomOptions
---@return mpilua.Array
function mpi.normal(dtype, shape, options) end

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
---@param source mpilua.Array|table|any[]
---@return mpilua.Array
function Array:assign(source) end

---Copies an array or nested list into the box that starts at `lo`, and returns this array.
---@param lo integer[]
---@param source mpilua.Array|table|any[]
---@return mpilua.Array
function Array:set_block(lo, source) end

---Writes a NumPy .npy file. If that fails, an old file stays as it was.
---@param path string
function Array:save_npy(path) end

---@class mpilua.TiledOptions
---@field tiled? boolean On a grid, cut the array along every axis of the grid, and not into rows.

---This rank's block of the rows in a .npy file, as cut by `mpi.partition`, or its tile. Collective.
---@param path string
---@param options? mpilua.TiledOptions
---@return mpilua.Array rows
---@return any first The index in the file of the first of these rows; for a tile, a list by axis.
---@return any total The number of rows in the file; for a tile, the shape of the whole.
function Comm:load_npy(path, options) end

---Writes every rank's rows, in rank order, or their tiles as one .npy file, replaced atomically.
---Collective.
---@param path string
---@param rows mpilua.Array
---@param options? mpilua.TiledOptions
function Comm:save_npy(path, rows, options) end
