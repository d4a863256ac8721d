local packages = require "deploy.packages.operations"

return packages.upgrade(require "deploy.packages.managers.apk", {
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
