local packages = require "deploy.packages.operations"

return packages.upgrade(require "deploy.packages.managers.apt", {
  summary = "Upgrade the installed packages, except those that need another installed or removed.",
  example = [[apt.upgrade { auto_remove = true }]],
  args = {
    auto_remove = { "boolean", default = false, doc = "Also remove dependencies that nothing needs any more." },
    no_start = { "boolean", default = false, doc = "Keep the packages' scripts from starting or stopping services." },
  },
})
