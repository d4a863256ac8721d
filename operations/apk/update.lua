local packages = require "deploy.packages.operations"

return packages.update(require "deploy.packages.managers.apk", { example = [[apk.update { cache_time = 3600 }]] })
