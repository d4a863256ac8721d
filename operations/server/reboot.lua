return operation {
  summary = "Reboot the host, and wait until it is back with a new boot id.",
  example = [[server.reboot { delay = 5, reboot_timeout = 600 }]],
  args = {
    command = { "string", doc = "Shell text that reboots it, in place of `reboot`." },
    delay = { "seconds", default = 10, doc = "How long to wait before the first attempt to log in again." },
    interval = { "seconds", default = 1, doc = "The pause between attempts." },
    reboot_timeout = { "seconds", default = 300, doc = "How long to keep trying, after the delay." },
  },
  observe = function()
    return { boot_id = facts.server.boot_id() }
  end,
  plan = function(args)
    local reconnect = { delay = args.delay, interval = args.interval, timeout = args.reboot_timeout }
    local command = args.command and sh(args.command) or { "reboot" }
    command.reconnect = reconnect
    return change.run { target = "reboot", run = command, stale = everything }
  end,
}
