local packages = require "deploy.packages.operations"

return packages.upgrade(require "operations.apk._manager", {
  summary = "Upgrade the installed packages.",
  example = [[apk.upgrade { available = true }]],
  args = {
    available = {
      "boolean",
      default = false,
      doc = "Move to the repositories' versions, even lower ones, as for a new release.",
    },
  },
})
