local packages = require "deploy.packages.operations"

return packages.update(require "operations.apt._manager", { example = [[apt.update { cache_time = 3600 }]] })
