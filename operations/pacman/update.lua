local packages = require "deploy.packages.operations"

return packages.update(require "deploy.packages.managers.pacman", { example = [[pacman.update { cache_time = 3600 }]] })
