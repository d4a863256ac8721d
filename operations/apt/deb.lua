local command = require "deploy.packages.apt_command"
local manager = require "deploy.packages.managers.apt"
local package_files = require "deploy.packages.package_files"
local packages = require "deploy.packages.operations"

---@param file table
---@param seen table
---@return string
---@return boolean
local function identify(file, seen)
  local name = manager.name_of(file.name, file.arch, seen.status)
  return name, seen.installed[name] == file.version
end

return package_files.operation({ manager = manager, fact = facts.apt.deb, identify = identify }, {
  summary = "Keep the packages in `.deb` files installed or absent.",
  example = [[apt.deb { src = "https://example.org/app_1.0_amd64.deb" }]],
  args = merge(command.args, {
    allow_downgrades = { "boolean", default = false, doc = "Accept a version below the installed one." },
    force = { "boolean", default = false, doc = "Accept downgrades, changes to held packages and unsigned packages." },
    no_recommends = { "boolean", default = false, doc = "Leave out recommended packages." },
    extra_install_args = { "string|list", doc = "More options for `apt-get install`." },
    changed_by = packages.changed_by,
    lock_timeout = packages.lock_timeout,
  }),
})
