local command = require "deploy.packages.apt_command"
local manager = require "deploy.packages.managers.apt"
local packages = require "deploy.packages.operations"

return packages.upgrade(manager, {
  summary = "Upgrade the installed packages, installing and removing others where that needs it.",
  example = [[apt.dist_upgrade { auto_remove = true }]],
  args = merge(command.args, {
    auto_remove = { "boolean", default = false, doc = "Also remove dependencies that nothing needs any more." },
    extra_args = { "string|list", doc = "More options for apt-get, such as `--target-release=stable`." },
  }),
}, function(args)
  return manager.upgrade(args, "dist-upgrade")
end)
