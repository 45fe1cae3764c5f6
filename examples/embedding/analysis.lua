-- The analysis that simulation.c loads. `cells` is the simulation's own memory, so it always shows
-- the current step.
local mpi = require "mpilua"
local ring, cells, diffusivity = ...

local cells_before = ring:exscan(#cells, mpi.SUM, { initial = 0 })

return function(step)
  local hottest = { -math.huge, 0 }
  for index, temperature in ipairs(cells) do
    hottest = mpi.MAXLOC(hottest, { temperature, cells_before + index })
  end
  hottest = ring:reduce(hottest, mpi.MAXLOC)
  local heat = ring:exact_sum(cells)
  if ring.rank == 0 then
    io.write(("diffusivity %.3f, step %d: heat %.6f, peak %.6f in cell %d\n")
      :format(diffusivity, step, heat, hottest[1], hottest[2]))
  end
end
