local packages = require "operations.server._packages"

return packages.update(require "operations.apk._manager", { example = [[apk.update { cache_time = 3600 }]] })
