return ansible.module {
  summary = "Log in again, and keep trying until the host answers.",
  differences = {
    "The host must still answer when the task begins, as it does after a command that reboots it a moment later.",
    "Each attempt lasts as long as SSH's own settings say, so `connect_timeout` only adds to `timeout`.",
    "The result has no `elapsed`.",
  },
  args = {
    delay = { "int", default = 0 },
    sleep = { "int", default = 1 },
    timeout = { "int", default = 600 },
    connect_timeout = { "int", default = 5 },
  },
  run = function(args, task)
    local timeout = args.timeout + args.connect_timeout
    task:call("server.reconnect", { delay = args.delay, interval = args.sleep, timeout = timeout })
    return { changed = false }
  end,
}
