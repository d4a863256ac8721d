return fact {
  summary = "Memory in MiB: `total`, `available`, `swap_total` and `swap_free`.",
  details = "In a container these are the machine's figures, not the container's limit.",
  example = [[host:get(facts.server.memory()).total // 4]],
  command = function()
    return { "cat", "/proc/meminfo" }
  end,
  parse = function(out)
    local mebibytes = {}
    for key, size in out.stdout:gmatch("(%S+):%s*(%d+) kB") do
      mebibytes[key] = tonumber(size) // 1024
    end
    return {
      total = mebibytes.MemTotal or refuse("/proc/meminfo has no MemTotal"),
      available = mebibytes.MemAvailable or mebibytes.MemFree,
      swap_total = mebibytes.SwapTotal or 0,
      swap_free = mebibytes.SwapFree or 0,
    }
  end,
}
