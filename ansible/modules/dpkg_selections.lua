return ansible.module {
  summary = "Hold a Debian package at its version, or release it.",
  differences = {
    "`install` only releases a hold. A package that dpkg does not know is no error, and can be held if apt knows it.",
    "The result has no `before`.",
  },
  args = {
    name = { "str", required = true },
    selection = { "str", required = true, choices = { "hold", "install" } },
  },
  run = function(args, task)
    task:call("apt.hold", { packages = args.name, present = args.selection == "hold" })
    return { after = args.selection }
  end,
}
