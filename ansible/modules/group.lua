return ansible.module {
  summary = "Keep a local group present or absent.",
  args = {
    name = { "str", required = true },
    state = { "str", default = "present", choices = { "present", "absent" } },
    gid = { "int" },
    system = { "bool", default = false },
    non_unique = { "bool", default = false },
    force = { "bool", choices = { false } },
    ["local"] = { "bool", choices = { false } },
  },
  run = function(args, task)
    local present, fields = args.state == "present", { name = args.name, state = args.state }
    if args.non_unique and not args.gid then
      task:fail "`non_unique` needs `gid`"
    end
    local call = { group = args.name, present = present, gid = args.gid, system = args.system }
    task:call("server.group", merge(call, { unique = not args.non_unique }))
    if present then
      local group = task:get_for_result(facts.server.group(args.name))
      fields.system = args.system
      function fields.gid()
        return group().gid
      end
    end
    return fields
  end,
}
