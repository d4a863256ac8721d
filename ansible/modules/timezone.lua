return ansible.module {
  summary = "Set the host's time zone.",
  collection = "community.general",
  differences = {
    "Under systemd too, `/etc/localtime` gets an absolute target, and an `/etc/timezone` is kept in step.",
  },
  args = { name = { "str", required = true } },
  run = function(args, task)
    task:call("server.timezone", { timezone = args.name })
    return {}
  end,
}
