-- This process's memory in MiB, as Linux reports it.
local function reader(field)
  return function()
    local status <close> = assert(io.open("/proc/self/status"))
    return tonumber(status:read("a"):match(field .. ":%s*(%d+)")) / 1024
  end
end

return { resident = reader("VmRSS"), peak = reader("VmHWM") }
