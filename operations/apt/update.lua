local packages = require "operations.server._packages"

return packages.update(require "operations.apt._manager", { example = [[apt.update { cache_time = 3600 }]] })
