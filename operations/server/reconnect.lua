return operation {
  summary = "Log in again, and keep trying until the host answers.",
  details = "It follows a command that reboots the host or ends its network a moment later. "
    .. "It is `executed-unchanged`, and needs SSH.",
  example = [[server.reconnect { delay = 10, timeout = 600 }]],
  args = {
    delay = { "seconds", default = 0, doc = "How long to wait before the first attempt." },
    interval = { "seconds", default = 1, doc = "The pause between attempts." },
    timeout = { "seconds", default = 300, doc = "How long to keep trying, after the delay." },
  },
  observe = function()
    -- The engine tries until the observation differs, and this always does.
    return { token = facts.server.command "cat /proc/sys/kernel/random/uuid" }
  end,
  plan = function(args)
    return change.run {
      target = "log in again",
      run = { "true", reconnect = { delay = args.delay, interval = args.interval, timeout = args.timeout } },
      stale = everything,
      changed_if = function()
        return false
      end,
    }
  end,
}
