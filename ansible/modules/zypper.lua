local packages = require "ansible.modules._packages"

local words = packages.words

---@param args table
---@param task AnsibleTask
---@param names string[]
---@return table
local function keep(args, task, names)
  local before, after = packages.split(args.extra_args_precommand, task), packages.split(args.extra_args, task)
  after = words(after, args.force_resolution and "--force-resolution")
  local own = {}
  if packages.ABSENT[args.state] then
    own.extra_global_uninstall_args, own.extra_uninstall_args = before, words(after, args.clean_deps and "--clean-deps")
  else
    own.extra_global_install_args = words(before, args.disable_gpg_check and "--no-gpg-checks")
    own.extra_install_args = words(after, args.replacefiles and "--replacefiles")
    own.clean, own.no_recommends = args.update_cache, args.disable_recommends
    own.allow_downgrades = args.oldpackage or table.concat(names):find("=") ~= nil
    if args.state == "latest" and (own.extra_global_install_args[1] or own.extra_install_args[1]) then
      task:unsupported "further options for zypper with `state: latest`"
    end
  end
  return task:call("zypper.packages", packages.call(names, args.state, own))
end

return ansible.module {
  summary = "Keep RPM packages installed or absent, with zypper.",
  collection = "community.general",
  differences = {
    'Files, `name: "*"`, the prefixes `+` and `-`, and bounds such as `>=` are refused.',
    "`update_cache` refreshes only if there is something to install. Named packages are marked as asked for.",
    "The result has no `cmd` or `rc`.",
  },
  args = {
    name = { "list", required = true, aliases = { "pkg" } },
    state = { "str", default = "present", choices = { "present", "installed", "latest", "absent", "removed" } },
    type = { "str", choices = { "package" } },
    update_cache = { "bool", default = false, aliases = { "refresh" } },
    disable_recommends = { "bool", default = true },
    disable_gpg_check = { "bool", default = false },
    oldpackage = { "bool", default = false },
    force_resolution = { "bool", default = false },
    replacefiles = { "bool", default = false },
    clean_deps = { "bool", default = false },
    extra_args = { "str" },
    extra_args_precommand = { "str" },
  },
  run = function(args, task)
    return packages.output(keep(args, task, packages.names(args.name)))
  end,
}
