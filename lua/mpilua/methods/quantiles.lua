-- comm:quantiles, by Floyd and Rivest's selection. A random sample gives two splitters around each
-- wanted element, all ranks count what lies between and on them, and only the gaps that hold a
-- wanted element are kept for the next round. The sample decides the time, never the answer.
local mpi = require "mpilua"
local arguments = require "mpilua.arguments"
local step = require "mpilua.workflow.step"

local NAME = "quantiles"
local FEWEST_SAMPLES, SAMPLES_PER_PLACE = 8192, 16

local function check(array, fractions)
  if not mpi.isarray(array) or not (array.dtype:find("int") or array.dtype:find("float")) then
    step.reject("expected an array of an integer or float dtype", array)
  end
  if mpi.isarray(fractions) then fractions = fractions:totable() end
  local demand, texts = "the fractions must be a list of numbers from 0 to 1", {}
  for index = 1, arguments.list_length(fractions) or step.reject(demand, fractions) do
    local fraction = fractions[index]
    if not (math.type(fraction) and fraction >= 0 and fraction <= 1) then
      step.reject(demand, fractions)
    end
    texts[index] = ("%.17g"):format(fraction)
  end
  -- Rounding keeps the order, so it may come before the selection.
  local values = (array.dtype == "float64" and array or array:astype("float64")):reshape(array.size)
  return { detail = "the fractions " .. table.concat(texts, ", ") }, values, fractions
end

---@param values mpilua.Array
---@param share number of all candidates, that the sample is to hold
---@param seed integer
local function draw(values, share, seed)
  if share >= 1 or #values == 0 then return values end
  local options = { seed = seed, low = 1, high = #values }
  return values:take(mpi.uniform("int64", math.ceil(share * #values), options))
end

local function classify(gap, value, splitter)
  return value == splitter and 2 * gap or 2 * gap - 1
end

---Class 2i holds the values equal to splitter i, and class 2i - 1 those in the gap below it.
---@param values mpilua.Array
---@param sample mpilua.Array
---@param places table<integer, integer>
---@param total integer
---@param greatest number
local function count_classes(values, sample, places, total, greatest)
  sample = sample:sorted()
  local chosen, margin = { greatest }, 1.5 * math.sqrt(#sample) -- three standard deviations
  for _, place in pairs(places) do
    for side = -1, 1, 2 do
      local index = math.floor(place / total * #sample + side * margin)
      chosen[#chosen + 1] = sample[math.max(1, math.min(index, #sample))]
    end
  end
  local splitters = mpi.array("float64", chosen):unique()
  local classes = splitters:searchsorted(values)
  mpi.map(classify, classes, values, splitters:take(classes), { out = classes })
  return classes:bincount(2 * #splitters), classes, splitters
end

---Moves the places that fall on a splitter into `found`, and renumbers the others among the values
---that are kept. Returns those, and how many all ranks keep.
local function narrow(values, classes, splitters, counts, places, found)
  local ends, is_kept = counts:scan(mpi.SUM), mpi.zeros("bool", #counts)
  for position, place in pairs(places) do
    local class = ends:searchsorted(place)
    if class % 2 == 0 then
      found[position], places[position] = splitters[class // 2], nil
    else
      is_kept[class] = true
    end
  end
  local dropped = counts:copy():put(is_kept:nonzero(), 0):scan(mpi.SUM)
  for position, place in pairs(places) do
    places[position] = place - dropped[ends:searchsorted(place)]
  end
  return values:compress(is_kept:take(classes)), ends[#ends] - dropped[#dropped]
end

---The values at those positions of the sorted whole, by position.
---@param comm mpilua.Comm
---@param values mpilua.Array
---@param total integer
---@param greatest number
---@param positions integer[]
---@return table<integer, number>
local function select_at(comm, values, total, greatest, positions)
  local places, found, seed = {}, {}, comm.rank
  for _, position in ipairs(positions) do places[position] = position end
  local samples = math.max(FEWEST_SAMPLES, SAMPLES_PER_PLACE * #positions)
  while next(places) do
    local sample = comm:allgatherv(step.run(comm, NAME, draw, values, samples / total, seed))
    if total <= samples then
      sample = step.run(comm, NAME, sample.sorted, sample)
      for position, place in pairs(places) do found[position] = sample[place] end
      break
    end
    local counts, classes, splitters =
      step.run(comm, NAME, count_classes, values, sample, places, total, greatest)
    counts, seed = comm:allreduce(counts, mpi.SUM), seed + comm.size
    values, total = step.run(comm, NAME, narrow, values, classes, splitters, counts, places, found)
  end
  return found
end

---Starts from the nearer end, as NumPy does, so that the result never passes either.
local function interpolate(low, high, weight)
  if weight == 0 or low == high then return low end
  local distance = high - low
  if distance == math.huge then return low * (1 - weight) + high * weight end
  return weight < 0.5 and low + distance * weight or high - distance * (1 - weight)
end

---@param comm mpilua.Comm
---@param array mpilua.Array
---@param list number[]|mpilua.Array
---@return number[]
return function(comm, array, list)
  local values, fractions = step.open(comm, NAME, check, array, list)
  local total = comm:allreduce(#values, mpi.SUM)
  if total == 0 then step.run(comm, NAME, error, "no rank has an element", 0) end
  local greatest = comm:allreduce(#values > 0 and values:max() or -math.huge, mpi.MAX)
  local positions, quantiles = {}, {}
  for index, fraction in ipairs(fractions) do
    local below = math.floor(fraction * (total - 1)) + 1
    positions[2 * index - 1], positions[2 * index] = below, math.min(below + 1, total)
  end
  local found = greatest == greatest and select_at(comm, values, total, greatest, positions)
  for index, fraction in ipairs(fractions) do
    quantiles[index] = found and interpolate(found[positions[2 * index - 1]],
      found[positions[2 * index]], fraction * (total - 1) % 1) or greatest
  end
  return quantiles
end
