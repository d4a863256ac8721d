return ansible.module {
  summary = "Keep a program among the choices of `update-alternatives`, and selected; or out of them.",
  collection = "community.general",
  differences = {
    "A `link` that is not the group's own is an error.",
    "A new `priority` keeps the links that follow the choice, such as its manual page's.",
  },
  args = {
    name = { "str", required = true },
    path = { "path", required = true },
    link = { "path" },
    priority = { "int" },
    state = { "str", default = "selected", choices = { "selected", "present", "auto", "absent" } },
  },
  run = function(args, task)
    task:call("server.alternative", {
      alternative = args.name,
      path = args.path,
      link = args.link,
      priority = args.priority,
      present = args.state ~= "absent",
      selected = args.state == "selected",
      pin = false,
      auto = args.state == "auto",
    })
    return {}
  end,
}
