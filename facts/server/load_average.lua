return fact {
  summary = "The load over the last 1, 5 and 15 minutes, as a list.",
  command = function()
    return { "cat", "/proc/loadavg" }
  end,
  parse = function(out)
    local one, five, fifteen = out.stdout:match("^([%d.]+) ([%d.]+) ([%d.]+)")
    return one and { tonumber(one), tonumber(five), tonumber(fifteen) } or refuse("/proc/loadavg holds no numbers")
  end,
}
