return fact {
  summary = "The host's clock: `epoch` in seconds, and `iso`, its local time with the offset.",
  paths = { "/etc/localtime" },
  command = function()
    return { "date", "+%s %Y-%m-%dT%H:%M:%S%z" }
  end,
  parse = function(out)
    local epoch, time, minutes = out.stdout:match("^(%d+) (%S+)(%d%d)")
    return epoch and { epoch = tonumber(epoch), iso = time .. ":" .. minutes } or refuse("date gave no time")
  end,
}
