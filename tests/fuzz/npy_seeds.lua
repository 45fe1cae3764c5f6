local mpi = require "mpilua"

for index, dtype in ipairs { "int8", "uint32", "float64", "complex128", "bool" } do
  local shape = { table.unpack({ 2, 1, 3, 0, 7 }, 1, index) }
  mpi.zeros(dtype, shape):save_npy(("%s/%s.npy"):format(arg[1], dtype))
end
