-- Runs a seeded random program of collectives and messages, blocking or not, over several
-- communicators, with delays, nested scopes of comm:try, and failures and deadlocks planted in
-- them. It checks every result against a model.
-- A step's choices come from its own seed, so ranks stay in step however much of a scope they ran.
local mpi = require "mpilua"
local expect = require "tests.support.expect"
local ranks = require "tests.support.ranks"
local steps = require "tests.support.random_steps"

local MAX_DEPTH = 3
-- It takes the better part of a second to find one, unless the setting says otherwise.
local STEPS_PER_DEADLOCK = os.getenv("MPILUA_DEADLOCK_SECONDS") and 60 or 1500

local step_names = {}
for name in pairs(steps.plain) do step_names[#step_names + 1] = name end
table.sort(step_names)

-- SplitMix64.
local function generator(state)
  return function(n)
    state = state + 0x9E3779B97F4A7C15
    local bits = (state ~ state >> 30) * 0xBF58476D1CE4E5B9
    bits = (bits ~ bits >> 27) * 0x94D049BB133111EB
    return ((bits ~ bits >> 31) >> 1) % n
  end
end

-- Kept aside and not raised, so that a planted failure in the same scope cannot hide it.
local first_wrong

local function check(wanted, got, label)
  local ok, message = pcall(expect.same, wanted, got, label)
  if not ok then first_wrong = first_wrong or message end
end

-- A communicator, the families made from it, and a duplicate for messages that span other steps.
local function family(comm, depth)
  local children = {}
  if depth > 0 then
    children[1] = family(comm:split(comm.rank % 2, -comm.rank), depth - 1)
    children[2] = family(comm:cart { 0, 0 }, depth - 1)
  end
  return { comm = comm, children = children, side = comm:dup() }
end

local function pick_member(node, draw)
  local child = node.children[draw(4) + 1]
  return child and pick_member(child, draw) or node
end

local run_step
local steps_run = 0

local function is_release(err)
  return type(err) == "string" and (err:find("comm:try") or err:find("freed"))
end

local function run_scope(node, draw, depth, in_doomed)
  local comm, length, seed = node.comm, draw(6), draw(math.maxinteger)
  local doomed, culprit, fatal_step = draw(2) == 0, draw(comm.size), draw(length + 1)
  local outcome = { comm:try(function()
    for index = 0, length do
      if doomed and comm.rank == culprit and index == fatal_step then error { seed = seed } end
      if index < length then run_step(node, seed + index, depth + 1, in_doomed or doomed) end
    end
    return seed
  end) }
  -- The failure of an outer scope may release these ranks first, and this scope catches that.
  if in_doomed and not outcome[1] and is_release(outcome[2]) then return end
  check(doomed and { false, { seed = seed }, culprit } or { true, seed }, outcome,
        ("try at depth %d gave %s: outcome"):format(depth, outcome[2]))
end

-- A message that is under way during another step, which may be a scope that fails.
local function run_spanned(node, draw, depth, in_doomed)
  local source, dest = ranks.neighbors(node.side)
  local seed = draw(math.maxinteger)
  local value = { seed, ("x"):rep(draw(2) * 10000) }
  local receiving = draw(2) == 0 and node.side:irecv(source, depth)
  local sending = node.side:isend(value, dest, depth)
  run_step(node, seed, depth + 1, in_doomed)
  check(value, ((receiving or node.side:irecv(source, depth)):wait()), "spanning message")
  sending:wait()
end

-- Collectives that are under way during another step. Some ranks wait for them first.
local function run_overlapped(node, draw, depth, in_doomed)
  local side, seed, early = node.side, draw(math.maxinteger), draw(3)
  local requests, wanted = {}, {}
  for index = 1, draw(3) + 1 do requests[index], wanted[index] = steps.start(side, draw) end
  if (side.rank + early) % 3 == 0 then mpi.testall(requests, { timeout = 1e-4 }) end
  run_step(node, seed, depth + 1, in_doomed)
  for turn = 1, #requests do
    local index = (turn + side.rank) % #requests + 1
    check(wanted[index], (requests[index]:wait()), "overlapped collective")
  end
end

-- The first `count` ranks from `first` on wait for each other, and the rest go on or wait behind.
local function run_deadlock(node, draw, in_doomed)
  local comm, side = node.comm, node.comm:dup()
  local count = 2 + draw(comm.size - 1)
  local first, form, tag = draw(comm.size - count + 1), draw(5), 1 << 21
  local place = comm.rank - first
  local partner = first + (place + 1) % count
  local outcome = { comm:try(function()
    if form == 0 then return (place == 0 and side or comm):barrier() end
    if form == 1 then return place == 0 and comm:recv(partner, tag) or comm:iallgather(1):wait() end
    if form == 2 then return comm:recv { tag = tag } end
    if place < 0 or place >= count then return end
    if form == 3 then return comm:ssend(1, partner, tag) end
    mpi.waitany { comm:irecv(partner, tag), side:irecv(first + (place - 1) % count) }
  end) }
  side:free()
  if in_doomed and is_release(outcome[2]) and not outcome[2]:find("deadlock") then return end
  -- Ranks that only wait behind the cycle may not have got there when it is found.
  local report = tostring(outcome[2])
  local lowest = form > 2 and first or form == 2 and 0 or math.min(outcome[3] or 0, first)
  check({ false, true, lowest }, { outcome[1], report:find("deadlock") ~= nil, outcome[3] },
        ("deadlock of form %d gave %s: outcome"):format(form, outcome[2]))
end

local function run_on_new_communicator(node, draw, depth, in_doomed)
  local comm <close> = node.comm:split((node.comm.rank + draw(3)) // 3, -node.comm.rank)
  local side <close> = comm:dup()
  local new = { comm = comm, children = {}, side = side }
  run_step(new, draw(math.maxinteger), depth + 1, in_doomed)
end

local compound_steps = { run_scope, run_scope, run_scope, run_spanned, run_overlapped,
  run_on_new_communicator }

-- `in_doomed`: a failure is planted in some scope around this step.
function run_step(top, seed, depth, in_doomed)
  steps_run = steps_run + 1
  local draw = generator(seed)
  local node = pick_member(top, draw)
  if draw(16 * node.comm.size) == node.comm.rank then
    mpi.sleep(seed % 7 == 0 and 3e-3 or 1e-4)
  end
  if draw(STEPS_PER_DEADLOCK) == 0 and node.comm.size > 1 then
    return run_deadlock(node, draw, in_doomed)
  end
  local compound = depth < MAX_DEPTH and compound_steps[draw(20) + 1]
  if compound then return compound(node, draw, depth, in_doomed) end
  steps.plain[step_names[draw(#step_names) + 1]](node.comm, draw, check)
end

-- `count` is of the steps at the top; it returns how many this rank has run, nested ones too.
return function(seed, count)
  local top, draw = family(mpi.world:dup(), 2), generator(seed)
  for index = 1, count do
    run_step(top, draw(math.maxinteger), 0, false)
    if first_wrong then error(("seed %d, step %d: %s"):format(seed, index, first_wrong), 0) end
  end
  return steps_run
end
