local packages = require "operations.server._packages"

return packages.upgrade(require "operations.pacman._manager", {
  summary = "Upgrade the installed packages.",
  example = [[pacman.upgrade {}]],
})
