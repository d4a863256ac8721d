local packages = require "operations.server._packages"

return packages.update(require "operations.pacman._manager", { example = [[pacman.update { cache_time = 3600 }]] })
