local packages = require "ansible.modules._packages"

return ansible.module {
  summary = "Keep Arch packages installed or absent, refresh the index, or upgrade.",
  collection = "community.general",
  differences = {
    "Files, URLs and `repository/name` are refused. Named packages are marked as asked for.",
    "A refresh is a change only if it is all that the task does, and the index's content differs.",
    "The result has no `packages` or `cache_updated`.",
  },
  args = {
    name = { "list", aliases = { "package", "pkg" } },
    state = { "str", default = "present", choices = { "present", "installed", "latest", "absent", "removed" } },
    update_cache = { "bool" },
    upgrade = { "bool" },
    force = { "bool", default = false },
  },
  run = function(args, task)
    -- For an installation without a refresh, it means nothing to Ansible either.
    if args.force and (args.update_cache or packages.ABSENT[args.state]) then
      task:unsupported "`force` with `update_cache` or a removal"
    end
    return packages.run("pacman", args, task, {})
  end,
}
