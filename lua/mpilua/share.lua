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

-- The files count as one run of bytes; a rank's block of it may span several of them.
local function portions_of(rank, ranks, paths, sizes)
  local starts = serial.offsets(sizes)
  local first, last = serial.partition(starts[#starts], ranks, rank)
  local portions = {}
  for i, size in ipairs(sizes) do
    local from, to = math.max(first - 1 - starts[i], 0), math.min(last - starts[i], size)
    if from < to then portions[#portions + 1] = { paths[i], from, to, size } end
  end
  return portions
end

-- Errors leave the rank out: a bad file is bad on all of them, and equal errors are reported once.
---@param rank integer
---@param ranks integer
---@param paths string|string[]
---@param options? mpilua.LinesOptions
function share.lines(rank, ranks, paths, options)
  if type(paths) == "string" then paths = { paths } end
  local sizes, cause = nil, arguments.check_options(options, { skip = "count" })
  if not cause then sizes, cause = measure(paths) end
  if not sizes then error("lines failed: " .. cause, 2) end
  local skip = options and options.skip or 0
  return serial.internal.iterate_lines(portions_of(rank, ranks, paths, sizes), skip)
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
