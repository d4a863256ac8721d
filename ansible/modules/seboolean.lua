return ansible.module {
  summary = "Keep an SELinux boolean on or off.",
  collection = "ansible.posix",
  differences = { "`persistent` needs `semanage`, and sets the running value too if only that differs." },
  args = {
    name = { "str", required = true },
    state = { "bool", required = true },
    persistent = { "bool", default = false },
    ignore_selinux_state = { "bool", choices = { false } },
  },
  run = function(args, task)
    task:call("selinux.boolean", { bool_name = args.name, value = args.state, persistent = args.persistent })
    return { name = args.name, state = args.state, persistent = args.persistent }
  end,
}
