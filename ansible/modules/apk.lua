local packages = require "ansible.modules._packages"

return ansible.module {
  summary = "Keep Alpine packages installed or absent, refresh the index, or upgrade.",
  collection = "community.general",
  differences = {
    "A refresh is a change only if it is all that the task does, and the index's content differs.",
    "Removing what another package needs is an error. The result has no `packages`.",
  },
  args = {
    name = { "list" },
    state = { "str", default = "present", choices = { "present", "installed", "latest", "absent", "removed" } },
    update_cache = { "bool", default = false },
    upgrade = { "bool", default = false },
    available = { "bool", default = false },
  },
  run = function(args, task)
    return packages.run("apk", args, task, { available = args.available })
  end,
}
