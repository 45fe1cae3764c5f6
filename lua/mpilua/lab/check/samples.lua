-- Sorts the user's samples into groups whose members may meet in one case. A list is one group. A
-- generator has a group for each size, since the size may decide a shape that operands must share.
-- If it gives one operand for each size, every case would have a = b = c, which any mean passes;
-- then the operands of one shape make a group too, if they also share their parameters.
local apply = require "mpilua.lab.apply"
local arguments = require "mpilua.arguments"
local compare = require "mpilua.lab.compare"
local contents = require "mpilua.lab.contents"
local parameters = require "mpilua.lab.check.parameters"
local random = require "mpilua.lab.random"
local serial = require "mpilua.serial"
local show = require "mpilua.show"

---@class (exact) mpilua.SampleGroup
---@field values any[] the shortest to read first
---@field count integer
---@field effort integer about how many cases to try on them, unless the user says
---@field is_varied boolean whether two samples differ
---@field mixes_sizes? boolean
---@field mixes_labels? boolean they differ in fields that the operator only passes on
---@field has_identity? boolean whether the identity was put before the samples

local EFFORT_FOR_A_LIST, EFFORT_PER_SIZE = 1000, 100
local SAMPLES_PER_SIZE, CASES_PER_SAMPLE = 16, 10

local samples = {}

---@param value any
---@return integer
function samples.text_length(value)
  return #show(value, { width = 1 << 20 })
end

---Whether two operands differ. Functions are told apart by their code and their upvalues.
---@param a any
---@param b any
---@return boolean
function samples.differ(a, b)
  local difference = compare(a, b)
  if difference and difference.opaque then
    local _, a_bytes = pcall(serial.encode, a)
    local _, b_bytes = pcall(serial.encode, b)
    return a_bytes ~= b_bytes
  end
  return difference ~= nil
end

local function new_group(values, count, effort)
  local is_varied = false
  for i = 2, count do is_varied = is_varied or samples.differ(values[1], values[i]) end
  count = is_varied and count or 1
  local order, lengths, sorted = {}, {}, {}
  for i = 1, count do order[i], lengths[i] = i, samples.text_length(values[i]) end
  table.sort(order, function(i, j)
    if lengths[i] ~= lengths[j] then return lengths[i] < lengths[j] end
    return i < j
  end)
  for position, i in ipairs(order) do sorted[position] = values[i] end
  return { values = sorted, count = count, effort = effort, is_varied = is_varied }
end

-- Lists with the field n, of the values that are alike.
local function classes(values, are_alike)
  local found = {}
  for i = 1, values.n do
    local position = 1
    while found[position] and not are_alike(found[position][1], values[i]) do
      position = position + 1
    end
    local class = found[position] or { n = 0 }
    found[position], class.n, class[class.n + 1] = class, class.n + 1, values[i]
  end
  return found
end

local function add_mixed_groups(op, groups)
  local values = { n = #groups }
  for position, group in ipairs(groups) do
    if group.is_varied then return end
    values[position] = group.values[1]
  end
  local function add(class, mixes_labels)
    local group = new_group(class, class.n, EFFORT_FOR_A_LIST)
    group.mixes_sizes, group.mixes_labels = true, mixes_labels
    if group.is_varied then groups[#groups + 1] = group end
  end
  for _, shaped in ipairs(classes(values, contents.same_shape)) do
    local paths, are_read = parameters.find(op, shaped)
    local sharing = classes(shaped, function(a, b) return parameters.are_shared(paths, a, b) end)
    for _, class in ipairs(sharing) do add(class) end
    if #sharing > 1 and not are_read then add(shaped, true) end
  end
end

local function generated_groups(op, generate, cases)
  local count = math.max(SAMPLES_PER_SIZE, (cases or 0) // CASES_PER_SAMPLE // #random.SIZES)
  local groups = {}
  for position, size in ipairs(random.SIZES) do
    local values = {}
    for i = 1, count do
      local copies, cause =
        apply.admit_each(op, { (generate(size)) }, 1, function() return "a generated sample" end)
      if not copies then return nil, cause end
      values[i] = copies[1]
    end
    groups[position] = new_group(values, count, EFFORT_PER_SIZE)
  end
  add_mixed_groups(op, groups)
  return groups
end

---@param op mpilua.Reducer
---@param source any a list of operands or a generator, if the user is right
---@param cases? integer how many the user wants for each law
---@return mpilua.SampleGroup[]? groups from small samples to large
---@return string? cause
function samples.groups(op, source, cases)
  if arguments.is_callable(source) then return generated_groups(op, source, cases) end
  local count = arguments.list_length(source)
  if not count then
    return nil, "the samples must be a list or a function, not " .. arguments.brief(source)
  end
  if count == 0 then return nil, "there are no samples" end
  local values, cause = apply.admit_each(op, source, count, function(i) return "sample " .. i end)
  return values and { new_group(values, count, EFFORT_FOR_A_LIST) }, cause
end

---Makes the identity an operand like any other: it is what a rank without data contributes.
---@param groups mpilua.SampleGroup[]
---@param identity any
function samples.add_identity(groups, identity)
  for _, group in ipairs(groups) do
    group.values = table.move(group.values, 1, group.count, 2, { identity })
    group.count, group.has_identity = group.count + 1, true
  end
end

return samples
