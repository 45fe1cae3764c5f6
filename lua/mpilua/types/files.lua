---@meta

---@class mpilua
local mpi = {}

---@class mpilua.Comm
local Comm = {}

---@class mpilua.LinesOptions
---@field skip? integer How many lines to drop from the top of each file.
---@field encoding? string The files' encoding, as iconv names it. Lines then come as UTF-8.

---The paths that match a shell pattern, in byte order. Empty if none does.
---@param pattern string May use `*`, `?`, `[a-z]`, `{a,b}`, a leading `~`, and `**` for any depth.
---@return string[]
function mpi.glob(pattern) end

---Iterates over this rank's share of the lines of some files, balanced by bytes. Each line goes to
---one rank, in file order, without its end, and with its file's path and its byte offset. A
---compressed file goes whole to one rank.
---@param paths string|string[]
---@param options? mpilua.LinesOptions
---@return fun(): string, string, integer
function Comm:lines(paths, options) end

---Writes every rank's text, in rank order, as one file, replaced atomically. Collective.
---@param path string
---@param text string|string[] The strings of a list are written with nothing between them.
function Comm:write(path, text) end

---Sends each row to the rank that `reduce_by_key` would give its key, and returns the rows that
---arrive here, in rank order. Collective.
---@generic T
---@param rows T[]
---@param key string|integer|fun(row: T): string|number|boolean A field of each row, or a function.
---@return T[]
function Comm:shuffle(rows, key) end

---Iterates over this rank's block of `1..n`, as cut by `mpi.partition`.
---@param n integer
---@return fun(last: integer, previous: integer): integer?
---@return integer
---@return integer
function Comm:range(n) end

---Prints one line for each rank, in rank order, formatted as by `print`. Collective.
---@param ... any
function Comm:print(...) end
