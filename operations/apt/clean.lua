local command = require "deploy.packages.apt_command"
local packages = require "deploy.packages.operations"

return operation {
  summary = "Delete the package files that apt has downloaded.",
  details = "It runs every time, and counts as changed only if a package file went.",
  example = [[apt.clean { obsolete = true }]],
  args = {
    obsolete = { "boolean", default = false, doc = "Only those that no source offers any more." },
    lock_timeout = packages.lock_timeout,
  },
  observe = function()
    return { archives = facts.apt.archives() }
  end,
  plan = function(args)
    return change.run {
      target = "apt's downloads",
      run = command.locking(args, { "apt-get", args.obsolete and "autoclean" or "clean" }),
      watch = true,
      stale = {},
    }
  end,
}
