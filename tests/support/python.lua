-- Runs Python with NumPy, as the oracle for arrays.
local launch = require "tests.support.launch"

-- Runs `code` in `folder`, with `np` imported, and returns what it prints.
return function(folder, code)
  local python = os.getenv("MPILUA_PYTHON") or "python3"
  local result = launch.shell(launch.quote(python) .. " -",
    { cwd = folder, stdin = "import numpy as np\n" .. code })
  if result.status ~= 0 then error(result.stderr, 2) end
  return result.stdout
end
