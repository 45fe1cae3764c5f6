---@meta

---@class mpilua
local mpi = {}

---@class mpilua.Hooks
---@field encode fun(object: any): any Gives a value that can travel, to stand in for the object.
---@field decode fun(stand_in: any): any Makes the object again on the receiver.

---@class mpilua.DecodeOptions
---@field functions? boolean Accept functions and names. Only for input that you trust.

---Makes a metatable, or any other table, function or userdata but an array, travel by name: the
---receiver gets what it has registered under that name. Registering a name again replaces it.
---@param name string
---@param metatable table|function|userdata
---@param hooks? mpilua.Hooks How the tables and userdata that have this metatable travel.
function mpi.register(name, metatable, hooks) end

---The value as a receiver would get it: a deep copy that keeps cycles, sharing and metatables.
---@generic T
---@param value T
---@return T
function mpi.copy(value) end

---The value as a string with a version and a checksum, fit for a file. Equal values need not give
---equal strings.
---@param value any
---@return string
function mpi.encode(value) end

---The value that `mpi.encode` was given. Raises if the input is damaged, or if it holds functions
---or names that were not asked for.
---@param encoded string
---@param options? mpilua.DecodeOptions
---@return any
function mpi.decode(encoded, options) end
