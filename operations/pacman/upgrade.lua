local packages = require "deploy.packages.operations"

return packages.upgrade(require "operations.pacman._manager", {
  summary = "Upgrade the installed packages.",
  example = [[pacman.upgrade {}]],
})
