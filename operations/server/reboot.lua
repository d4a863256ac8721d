return operation {
  summary = "Reboot the host, and wait until it is back with a new boot id.",
  example = [[server.reboot { delay = 5, reboot_timeout = 600 }]],
  args = {
    delay = { "seconds", default = 10, doc = "How long to wait before the first attempt to log in again." },
    interval = { "seconds", default = 1, doc = "The pause between attempts." },
    reboot_timeout = { "seconds", default = 300, doc = "How long to keep trying, after the delay." },
  },
  observe = function()
    return { boot_id = facts.server.boot_id() }
  end,
  plan = function(args)
    local reconnect = { delay = args.delay, interval = args.interval, timeout = args.reboot_timeout }
    return change.run { target = "reboot", run = { "reboot", reconnect = reconnect }, stale = everything }
  end,
}
