---@meta

---A built-in operator. Calling it changes neither operand, and the result shares nothing with them.
---@class mpilua.Builtin
---@overload fun(left: any, right: any): any

---A function on elements, lifted to arrays and tables. It can be called as a built-in can.
---@class mpilua.Elementwise
---@overload fun(left: any, right: any): any
local Elementwise = {}

---Whether arrays of this dtype are combined by vector steps, without calling the function.
---@param dtype mpilua.Dtype
---@return boolean translated
---@return string? reason why not
function Elementwise:translated(dtype) end

---@alias mpilua.Operator
---| mpilua.Builtin
---| mpilua.Elementwise
---| fun(left: any, right: any): any
---| table # with `__call`

---@class mpilua
---@field SUM mpilua.Builtin Adds numbers, arrays element by element, and tables key by key.
---@field PROD mpilua.Builtin Multiplies numbers, arrays element by element, and tables key by key.
---@field MIN mpilua.Builtin The lesser number or string; NaN if either is NaN.
---@field MAX mpilua.Builtin The greater number or string; NaN if either is NaN.
---@field LAND mpilua.Builtin Logical and of booleans, or of bool or integer arrays.
---@field LOR mpilua.Builtin Logical or of booleans, or of bool or integer arrays.
---@field LXOR mpilua.Builtin Logical exclusive or of booleans, or of bool or integer arrays.
---@field BAND mpilua.Builtin Bitwise and of integers or integer arrays.
---@field BOR mpilua.Builtin Bitwise or of integers or integer arrays.
---@field BXOR mpilua.Builtin Bitwise exclusive or of integers or integer arrays.
---@field MINLOC mpilua.Builtin The `{value, location}` with the least value.
---@field MAXLOC mpilua.Builtin The `{value, location}` with the greatest value.
local mpi = {}

---Lifts a pure function on two elements to arrays and tables, as the built-in operators are.
---@param f fun(x: any, y: any): any
---@return mpilua.Elementwise
function mpi.elementwise(f) end

---Whether `array:map(f, result_dtype)` runs as vector steps, without calling `f`, on an array of
---this dtype. For an elementwise operator it is `op:translated(dtype)`.
---@param f function|mpilua.Elementwise
---@param dtype mpilua.Dtype|mpilua.Dtype[] for `mpi.map`, a list with that of each argument
---@param result_dtype? mpilua.Dtype the first `dtype` by default
---@return boolean translated
---@return string? reason why not
function mpi.translated(f, dtype, result_dtype) end
