return fact {
  summary = "Whole seconds since the host booted.",
  command = function()
    return { "cat", "/proc/uptime" }
  end,
  parse = function(out)
    return tonumber(out.stdout:match("^%d+") or "") or refuse("/proc/uptime holds no number")
  end,
}
