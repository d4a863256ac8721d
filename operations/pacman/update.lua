local packages = require "deploy.packages.operations"

return packages.update(require "operations.pacman._manager", { example = [[pacman.update { cache_time = 3600 }]] })
