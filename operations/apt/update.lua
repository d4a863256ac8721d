local command = require "deploy.packages.apt_command"
local packages = require "deploy.packages.operations"

return packages.update(require "deploy.packages.managers.apt", {
  example = [[apt.update { cache_time = 3600 }]],
  args = command.update_args,
})
