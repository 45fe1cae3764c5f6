---@meta

---@class mpilua
local mpi = {}

---@class mpilua.Comm
local Comm = {}

---@class mpilua.LinesOptions
---@field skip? integer How many lines to drop from the top of each file.
---@field encoding? string The files' encoding, as iconv names it. Lines then come as UTF-8.

---@class mpilua.CsvOptions
---@field columns? table<string, "string"|"number"|"integer"> The columns wanted, and their types.
---@field header? boolean With false there is none, and rows are lists.
---@field separator? string One character. By default the header tells it.
---@field decimal? "."|"," The decimal mark.
---@field thousands? string The mark between groups of digits.
---@field missing? string[] Spellings of no value, such as `{ "NA" }`.
---@field encoding? string The files' encoding, as iconv names it, if it is not UTF-8.

---@class mpilua.WriteCsvOptions
---@field columns string[] The names of the fields to write, in order.
---@field separator? string One character; a comma by default.
---@field verbatim? boolean Write even text that a spreadsheet would run as a formula as it is.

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

---Iterates over this rank's share of the rows of some CSV files, as tables by column name, each
---with its file's path and its byte offset. Rank order is file order. Collective at the call.
---@param paths string|string[]
---@param options? mpilua.CsvOptions
---@return fun(): table, string, integer
function Comm:csv(paths, options) end

---Writes all ranks' rows, in rank order and under one header, as a CSV file that is replaced
---atomically. Collective.
---@param path string
---@param rows table<string, string|number|boolean>[]
---@param options mpilua.WriteCsvOptions
function Comm:write_csv(path, rows, options) end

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
