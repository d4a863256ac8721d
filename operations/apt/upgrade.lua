local command = require "deploy.packages.apt_command"
local packages = require "deploy.packages.operations"

return packages.upgrade(require "deploy.packages.managers.apt", {
  summary = "Upgrade the installed packages, except those that need another installed or removed.",
  example = [[apt.upgrade { auto_remove = true }]],
  args = merge(command.args, {
    auto_remove = { "boolean", default = false, doc = "Also remove dependencies that nothing needs any more." },
    extra_args = { "string|list", doc = "More options for apt-get, such as `--target-release=stable`." },
  }),
})
