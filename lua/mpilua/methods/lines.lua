local arguments = require "mpilua.arguments"
local serial = require "mpilua.serial"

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
local function portions_of(comm, paths, sizes)
  local starts = serial.offsets(sizes)
  local first, last = serial.partition(starts[#starts], comm.size, comm.rank)
  local portions = {}
  for i, size in ipairs(sizes) do
    local from, to = math.max(first - 1 - starts[i], 0), math.min(last - starts[i], size)
    if from < to then portions[#portions + 1] = { paths[i], from, to, size } end
  end
  return portions
end

---@param comm mpilua.Comm
---@param paths string|string[]
---@param options? mpilua.LinesOptions
return function(comm, paths, options)
  if type(comm) ~= "userdata" and not (type(comm) == "table" and comm.rank) then
    error("lines is a method: call it as comm:lines(...)", 2)
  end
  if type(paths) == "string" then paths = { paths } end
  local prefix = ("lines failed on rank %d: "):format(comm.rank)
  local sizes, cause = nil, arguments.check_options(options, { skip = "count" })
  if not cause then sizes, cause = measure(paths) end
  if not sizes then error(prefix .. cause, 2) end
  local skip = options and options.skip or 0
  return serial.internal.iterate_lines(portions_of(comm, paths, sizes), skip, prefix)
end
