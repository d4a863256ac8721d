return ansible.module {
  summary = "Keep a local user present or absent.",
  args = {
    name = { "str", required = true, aliases = { "user" } },
    state = { "str", default = "present", choices = { "present", "absent" } },
    uid = { "int" },
    group = { "str" },
    groups = { "list" },
    append = { "bool", default = false },
    comment = { "str" },
    home = { "path" },
    shell = { "path" },
    password = { "secret" },
    system = { "bool", default = false },
    create_home = { "bool", default = true, aliases = { "createhome" } },
  },
  run = function(args, task)
    task:call("server.user", {
      user = args.name,
      present = args.state == "present",
      uid = args.uid,
      group = args.group,
      groups = args.groups,
      append = args.append,
      comment = args.comment,
      home = args.home,
      shell = args.shell,
      password = args.password or "!",
      system = args.system,
      create_home = args.create_home,
      ensure_home = false,
      _create_only = not args.password and { "password" } or nil,
    })
    return { name = args.name, state = args.state }
  end,
}
