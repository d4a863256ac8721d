local packages = require "deploy.packages.operations"

return packages.upgrade(require "deploy.packages.managers.pacman", {
  summary = "Upgrade the installed packages.",
  example = [[pacman.upgrade {}]],
})
