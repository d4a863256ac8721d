local manager = require "deploy.packages.managers.apt"
local packages = require "deploy.packages.operations"

return packages.upgrade(manager, {
  summary = "Upgrade the installed packages, installing and removing others where that needs it.",
  example = [[apt.dist_upgrade { auto_remove = true }]],
  args = {
    auto_remove = { "boolean", default = false, doc = "Also remove dependencies that nothing needs any more." },
    no_start = { "boolean", default = false, doc = "Keep the packages' scripts from starting or stopping services." },
  },
}, function(args)
  return manager.upgrade(args, "dist-upgrade")
end)
