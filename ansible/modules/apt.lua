local packages = require "ansible.modules._packages"

local words = packages.words

--- What every call that runs dpkg is given.
---@param args table
---@param own table
---@return table
local function with_dpkg(args, own)
  own.lock_timeout, own.no_start = args.lock_timeout, args.policy_rc_d ~= nil
  own.dpkg_options = packages.names(args.dpkg_options)
  return own
end

---@param args table
---@return table
local function refresh(args)
  return {
    cache_time = args.cache_valid_time > 0 and args.cache_valid_time or nil,
    update_tries = args.update_cache_retries,
    update_max_delay = args.update_cache_retry_max_delay,
    lock_timeout = args.lock_timeout,
  }
end

--- The options of both an installation and an upgrade.
---@param args table
---@return string[]
local function options(args)
  return words(
    args.default_release and args.default_release ~= "" and "--target-release=" .. args.default_release,
    (args.force or args.allow_downgrade) and "--allow-downgrades",
    (args.force or args.allow_unauthenticated) and "--allow-unauthenticated",
    args.force and "--allow-change-held-packages",
    args.fail_on_autoremove and "--no-remove"
  )
end

---@param args table
---@return string[]
local function install_options(args)
  return words(
    options(args),
    args.install_recommends and "--install-recommends",
    args.install_recommends == false and "--no-install-recommends",
    args.allow_change_held_packages and { "--allow-change-held-packages", "-oAPT::Ignore-Hold=true" },
    args.autoremove and "--auto-remove"
  )
end

---@param args table
---@param task AnsibleTask
---@param names string[]
---@return table result
local function keep(args, task, names)
  local own = with_dpkg(args, { only_installed = args.only_upgrade and args.state ~= "absent", keep_providers = true })
  if args.state == "absent" then
    own.purge, own.force = args.purge, args.force
    own.extra_uninstall_args =
      words(args.autoremove and "--auto-remove", args.allow_change_held_packages and "--allow-change-held-packages")
  else
    own.extra_install_args = install_options(args)
  end
  own.update = args.update_cache
  return task:call(
    "apt.packages",
    packages.call(names, args.state, merge(own, args.update_cache and refresh(args) or {}))
  )
end

---@param args table
---@param task AnsibleTask
---@return table result
local function upgrade(args, task)
  local is_full = args.upgrade == "dist" or args.upgrade == "full"
  local own = { auto_remove = args.autoremove, extra_args = words(not is_full and "--with-new-pkgs", options(args)) }
  return task:call(is_full and "apt.dist_upgrade" or "apt.upgrade", with_dpkg(args, own))
end

---@param args table
---@param task AnsibleTask
---@return table result
local function install_files(args, task)
  local sources = args.deb:find("://", 1, true) and { args.deb } or regex.split(",", args.deb)
  local own = { src = sources, extra_install_args = install_options(args), changed_by = "packages" }
  return task:call("apt.deb", with_dpkg(args, own))
end

--- A task with no packages does only the first of these that it asks for.
---@param args table
---@param task AnsibleTask
---@return table? result
local function tidy(args, task)
  if args.clean or args.autoclean and not args.update_cache then
    return task:call("apt.clean", { obsolete = not args.clean, lock_timeout = args.lock_timeout })
  elseif args.update_cache then
    return task:call("apt.update", refresh(args))
  elseif args.autoremove then
    return task:call("apt.autoremove", with_dpkg(args, { purge = args.purge }))
  end
end

---@param args table
---@param task AnsibleTask
---@return table? result
local function act(args, task)
  local names, upgrades = packages.names(args.name), args.upgrade and args.upgrade ~= "no"
  if #words(args.name and "name", args.deb, args.upgrade) > 1 then
    task:fail "only one of `name`, `deb` and `upgrade` can be given"
  elseif args.deb and args.state ~= "present" then
    task:fail "`deb` can only have `state: present`"
  elseif not (names[1] or args.deb or upgrades) then
    return tidy(args, task)
  end
  for _, name in ipairs(args.state == "latest" and names or {}) do
    upgrades = upgrades or name == "*" and (#names == 1 or task:fail "`*` cannot go with other names")
  end
  if args.clean then
    task:call("apt.clean", merge(packages.UNCOUNTED, { lock_timeout = args.lock_timeout }))
  end
  if not (upgrades or args.deb) then
    return keep(args, task, names)
  elseif args.update_cache then
    task:call("apt.update", merge(packages.UNCOUNTED, refresh(args)))
  end
  return (upgrades and upgrade or install_files)(args, task)
end

return ansible.module {
  summary = "Keep Debian packages installed or absent, refresh the index, or upgrade.",
  differences = {
    "`update_cache` and `clean` by themselves count as changed only if the index's content or the downloads differ.",
    "`cache_valid_time` counts from deploy's own last refresh, and only while no source has changed.",
    "It uses apt-get, never aptitude. It needs no python3-apt, so it neither installs that nor refreshes for it.",
    "`state: latest` passes over a held package, and `state: absent` over a wildcard that matches nothing.",
    "A `deb` gets the packages that it recommends, unless `install_recommends` or apt's settings say no.",
    "A playbook is refused if `autoremove` would take a package that a later task names.",
    "The result has no `cache_update_time` or `diff`, nor `cache_updated` if the task does more than refresh.",
  },
  args = {
    name = { "list", aliases = { "package", "pkg" } },
    state = { "str", default = "present", choices = { "present", "absent", "latest" } },
    deb = { "path" },
    upgrade = { "str", choices = { "dist", "full", "safe", "yes", "no" } },
    update_cache = { "bool", aliases = { "update-cache" } },
    cache_valid_time = { "int", default = 0 },
    update_cache_retries = { "int", default = 5 },
    update_cache_retry_max_delay = { "int", default = 12 },
    purge = { "bool", default = false },
    autoremove = { "bool", default = false },
    autoclean = { "bool", default = false },
    clean = { "bool", default = false },
    install_recommends = { "bool", aliases = { "install-recommends" } },
    default_release = { "str", aliases = { "default-release" } },
    only_upgrade = { "bool", default = false },
    allow_downgrade = { "bool", aliases = { "allow-downgrade", "allow_downgrades", "allow-downgrades" } },
    allow_unauthenticated = { "bool", aliases = { "allow-unauthenticated" } },
    allow_change_held_packages = { "bool" },
    fail_on_autoremove = { "bool" },
    force = { "bool", default = false },
    force_apt_get = { "bool" },
    auto_install_module_deps = { "bool" },
    dpkg_options = { "list", default = { "force-confdef", "force-confold" } },
    policy_rc_d = { "int", choices = { 101 } },
    lock_timeout = { "int", default = 60 },
  },
  run = function(args, task)
    args.update_cache = args.update_cache or args.cache_valid_time > 0
    local ran = act(args, task)
    local fields = ran and packages.output(ran) or {}
    if not args.update_cache then
      fields.cache_updated = false
    elseif ran and not (args.name or args.deb or args.upgrade or args.clean) then
      fields.cache_updated = function()
        return ran.changed
      end
    end
    return fields
  end,
}
