return ansible.module {
  summary = "Keep a local group present or absent.",
  args = {
    name = { "str", required = true },
    state = { "str", default = "present", choices = { "present", "absent" } },
    gid = { "int" },
    system = { "bool", default = false },
  },
  run = function(args, task)
    task:call(
      "server.group",
      { group = args.name, present = args.state == "present", gid = args.gid, system = args.system }
    )
    return { name = args.name, state = args.state }
  end,
}
