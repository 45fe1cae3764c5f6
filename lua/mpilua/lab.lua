-- The operator lab: tries an operator out in one process, with no MPI.

---@type mpilua.Lab
return {
  check = require "mpilua.lab.check",
  simulate = require "mpilua.lab.simulate",
  verify = require "mpilua.lab.verify",
}
