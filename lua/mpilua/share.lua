-- The share of some files or of a range that falls to one rank. No rank needs to hear from another.
local arguments = require "mpilua.arguments"
local serial = require "mpilua.serial"

local share = {}

---@return integer[]? sizes, string? cause
local function measure(paths)
  local count = arguments.list_length(paths)
  if not count then
    return nil, "expected a path or a list of paths, not " .. arguments.brief(paths)
  end
  local sizes = {}
  for i = 1, count do
    local path = paths[i]
    if type(path) ~= "string" or path:find("\0", 1, true) then
      return nil, arguments.brief(path) .. " is not a path"
    end
    local size, cause = serial.internal.file_size(path)
    if not size then return nil, cause end
    sizes[i] = size
  end
  return sizes
end

---A rank's part of one file, as offsets.
---@class mpilua.Portion
---@field path string
---@field from integer
---@field to integer
---@field size integer Of the whole file.

-- The files count as one run of bytes; a rank's block of it may span several of them.
---@param rank integer
---@param ranks integer
---@param paths any
---@return mpilua.Portion[]? portions
---@return integer[]|string sizes of all the files; or the cause of a failure
function share.portions(rank, ranks, paths)
  if type(paths) == "string" then paths = { paths } end
  local sizes, cause = measure(paths)
  if not sizes then return nil, cause --[[@as string]] end
  local starts = serial.offsets(sizes)
  local first, last = serial.partition(starts[#starts], ranks, rank)
  local portions = {}
  for i, size in ipairs(sizes) do
    local from, to = math.max(first - 1 - starts[i], 0), math.min(last - starts[i], size)
    if from < to then
      portions[#portions + 1] = { path = paths[i], from = from, to = to, size = size }
    end
  end
  return portions, sizes
end

-- iconv would take an empty name for the locale's encoding, which may differ from host to host.
---@param name any nil passes
---@return string? cause
function share.check_encoding(name)
  if name == nil then return nil end
  if type(name) == "string" and name:find("^%w%g*$") and serial.internal.knows_encoding(name) then
    return nil
  end
  return "the option encoding must be a name that iconv knows, not " .. arguments.brief(name)
end

-- Errors leave the rank out: a bad file is bad on all of them, and equal errors are reported once.
---@param rank integer
---@param ranks integer
---@param paths string|string[]
---@param options? mpilua.LinesOptions
function share.lines(rank, ranks, paths, options)
  local cause = arguments.check_options(options, { skip = "count", encoding = "any" })
  if options == nil then options = {} end
  cause = cause or share.check_encoding(options.encoding)
  if cause then error("lines failed: " .. cause, 2) end
  local portions, why_not = share.portions(rank, ranks, paths)
  if not portions then error("lines failed: " .. why_not, 2) end
  return serial.internal.iterate_lines(portions, options.encoding, options.skip or 0)
end

local function count_up(last, previous)
  if previous < last then return previous + 1 end
  return nil
end

---@param rank integer
---@param ranks integer
---@param n integer
function share.range(rank, ranks, n)
  local cause = arguments.check("n", n, "count")
  if cause then error("range failed: " .. cause, 2) end
  local first, last = serial.partition(n, ranks, rank)
  return count_up, last, first - 1
end

return share
