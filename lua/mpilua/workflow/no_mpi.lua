-- Takes MPI away from the child that runs isolated tasks. It shares the rank's connections, and
-- would take the rank's messages. So each function that reaches MPI is replaced, in the module's
-- tables and among the upvalues of the task.
local mpi = require "mpilua"

local Request = debug.getmetatable(mpi.self:irecv(mpi.PROC_NULL))

local function refuse()
  error("an isolated task cannot communicate", 2)
end

local function replace_upvalues(f, replacements, seen)
  if type(f) ~= "function" or seen[f] then return end
  seen[f] = true
  for index = 1, debug.getinfo(f, "u").nups do
    local _, value = debug.getupvalue(f, index)
    if replacements[value] then debug.setupvalue(f, index, replacements[value]) end
    replace_upvalues(value, replacements, seen)
  end
end

---@param parent any the child's end of its isolate
---@param task function
return function(parent, task)
  local replacements = {}
  local function replace(owner, name, f)
    replacements[owner[name]], owner[name] = f, f
  end
  replace(mpi, "sleep", function(seconds)
    local deadline = mpi.wtime() + seconds
    repeat parent:wait(deadline - mpi.wtime()) until mpi.wtime() >= deadline
  end)
  replace(mpi, "abort", function(status) os.exit(status or 1) end)
  local internal = require "mpilua.internal"
  local comm_methods = debug.getmetatable(debug.getmetatable(mpi.world).__index).__index
  local owners = { internal, comm_methods, debug.getmetatable(mpi.world.raw).__index }
  owners[#owners + 1], Request.__gc = Request.__index, nil
  for _, owner in ipairs(owners) do
    for name, f in next, owner do
      local is_local = name == "check" or name == "fields" or name == "range" or name == "lines"
      if type(f) == "function" and not is_local then replace(owner, name, refuse) end
    end
  end
  for name in next, mpi do
    if name:find("^wait") or name:find("^test") then replace(mpi, name, refuse) end
  end
  replace_upvalues(task, replacements, {})
end
