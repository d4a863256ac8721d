local packages = require "deploy.packages.operations"

return packages.update(require "operations.apk._manager", { example = [[apk.update { cache_time = 3600 }]] })
