local packages = require "ansible.modules._packages"

local words = packages.words

---@param args table
---@return string[]
local function options(args)
  local list = words(
    args.disable_gpg_check and "--nogpgcheck",
    args.allowerasing and "--allowerasing",
    args.best and "--best",
    args.nobest == false and "--best",
    not args.install_weak_deps and "--setopt=install_weak_deps=0",
    not args.sslverify and "--setopt=sslverify=0",
    args.releasever and "--releasever=" .. args.releasever,
    args.state == "latest" and words(args.security and "--security", args.bugfix and "--bugfix")
  )
  for _, kind in ipairs { "disable", "enable" } do
    for _, plugin in ipairs(packages.names(args[kind .. "_plugin"])) do
      list[#list + 1] = ("--%splugin=%s"):format(kind, plugin)
    end
  end
  return list
end

--- What every call is given, with these.
---@param args table
---@param own table
---@return table
local function with_choices(args, own)
  for _, name in ipairs { "enablerepo", "disablerepo", "exclude" } do
    own[name] = args[name] and packages.names(args[name])
  end
  own.nobest, own.lock_timeout = args.nobest or args.best == false, args.lock_timeout
  return own
end

---@param args table
---@param task AnsibleTask
---@param names string[]
local function keep(args, task, names)
  local own = { only_installed = args.update_only and args.state == "latest" }
  if packages.ABSENT[args.state] then
    own.extra_uninstall_args = args.autoremove and "--setopt=clean_requirements_on_remove=1" or nil
  else
    own.extra_install_args, own.clean, own.allow_downgrades = options(args), args.update_cache, args.allow_downgrade
  end
  task:call("dnf.packages", packages.call(names, args.state, with_choices(args, own)))
end

---@param args table
---@param task AnsibleTask
---@param files string[]
local function keep_files(args, task, files)
  local own = { src = files, present = not packages.ABSENT[args.state], changed_by = "packages" }
  own.extra_install_args = words(options(args), not args.disable_gpg_check and "--setopt=localpkg_gpgcheck=1")
  task:call("dnf.rpm", with_choices(args, own))
end

return ansible.module {
  summary = "Keep RPM packages installed or absent, or upgrade them all.",
  differences = {
    "Groups, modules, wildcards in names and bounds such as `>=` are refused, as is `autoremove` without names.",
    "A version below the installed one is an error without `allow_downgrade`, and a file installs its version anyway.",
    "A name that only another package provides is not removed; name that package.",
    "Named packages are marked as asked for. Files are installed before the names, in a transaction of their own.",
    "The result has no `results` or `rc`.",
  },
  args = {
    name = { "list", aliases = { "pkg" } },
    state = { "str", choices = { "present", "installed", "latest", "absent", "removed" } },
    enablerepo = { "list" },
    disablerepo = { "list" },
    exclude = { "list" },
    enable_plugin = { "list" },
    disable_plugin = { "list" },
    update_cache = { "bool", default = false, aliases = { "expire-cache" } },
    update_only = { "bool", default = false },
    disable_gpg_check = { "bool", default = false },
    allow_downgrade = { "bool", default = false },
    allowerasing = { "bool", default = false },
    autoremove = { "bool", default = false },
    best = { "bool" },
    nobest = { "bool" },
    security = { "bool", default = false },
    bugfix = { "bool", default = false },
    install_weak_deps = { "bool", default = true },
    sslverify = { "bool", default = true },
    releasever = { "str" },
    lock_timeout = { "int", default = 30 },
    validate_certs = { "bool", choices = { true } },
    use_backend = { "str", choices = { "auto", "dnf", "dnf4", "dnf5", "yum", "yum4" } },
  },
  run = function(args, task)
    args.state = args.state or args.autoremove and "absent" or "present"
    local names, files = packages.names_and_files(args.name)
    if args.autoremove and not (names[1] and packages.ABSENT[args.state]) then
      task:unsupported "`autoremove` without names to remove"
    elseif args.state == "latest" and names[1] == "*" and not (names[2] or files[1]) then
      task:call("dnf.update", with_choices(args, { extra_args = options(args) }))
      return {}
    elseif args.update_cache and not (names[1] or files[1]) then
      task:call("server.shell", merge(packages.UNCOUNTED, { commands = "dnf -y --refresh makecache" }))
    end
    if files[1] then
      keep_files(args, task, files)
    end
    if names[1] then
      keep(args, task, names)
    end
    return {}
  end,
}
