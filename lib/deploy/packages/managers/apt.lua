local apt = require "deploy.tools.apt"
local command = require "deploy.packages.apt_command"
local packages = require "deploy.packages.operations"
local transaction = require "deploy.packages.transaction"
local words_of = require "deploy.commands.words"

local SPEC = [[^([a-z0-9][a-z0-9+.-]*[a-z0-9+.])(?::([a-z0-9-]*[a-z0-9]))?(?:=([A-Za-z0-9.+~:*-]+)|/([\w.-]+))?$]]

---@class AptManager: Manager
local manager = {
  name = "apt",
  facts = facts.apt,
  sources = apt.SOURCES,
  stamp = apt.STAMP,
  indexed = { facts.apt.release, facts.apt.offered },
  patterns = require "deploy.packages.apt_patterns",
  refresh = command.update,
  spec_form = "`name`, `name:arch`, `name=version` or `name/release`",
  command = command.apt_get,
  plain_removal = { extra_uninstall_args = { "-oAPT::Get::Purge=false", "-oAPT::Get::AutomaticRemove=false" } },
  simulates_both = true,
}

--- To apt, a last `-` means "remove this".
function manager.is_spec(spec)
  return regex.test(SPEC, spec) and spec:sub(-1) ~= "-"
end

--- The name as `facts.apt.status` has it.
---@param name string
---@param arch string|false
---@param status table
---@return string
function manager.name_of(name, arch, status)
  local is_native = arch == status.arch or arch == "all" or arch == "native" or arch == "any"
  return arch and not is_native and name .. ":" .. arch or name
end

---@param spec string
---@param status table
---@return string name
---@return string? version
---@return string? release
function manager.parse(spec, status)
  local name, arch, version, release = table.unpack(assert(regex.match(SPEC, spec)), 1, 4)
  return manager.name_of(name, arch, status), version or nil, release or nil
end

---@param name string
---@param status table
---@return string[]
local function providers(name, status)
  local names = {}
  for other, package in next, status.packages do
    names[#names + 1] = package.state == "installed" and package.provides and package.provides[name] and other or nil
  end
  return names
end

--- The providers of a name, but for those that have taken the place of a package which had it.
---@param name string
---@param status table
---@return table<string, boolean>
local function stand_ins(name, status)
  local names = {}
  for _, provider in ipairs(providers(name, status)) do
    names[provider] = not (status.packages[provider].replaces or {})[name] or nil
  end
  return names
end

--- A provider stands in only for a name that no real package has, so apt is asked about those.
function manager.observe(args, seen)
  local candidates, releases = {}, {}
  for _, spec in ipairs(seen.status and args.packages or {}) do
    local name, _, release = manager.parse(spec, seen.status)
    if not seen.installed[name] then
      local is_provided = next((args.present and providers or stand_ins)(name, seen.status))
      candidates[name] = is_provided and facts.apt.candidate(name) or nil
    elseif release and args.present and not is_unknown(seen.installed[name]) then
      releases[spec] = facts.apt.release(name, release)
    end
  end
  return { status = facts.apt.status(), candidates = seen.status and candidates, releases = seen.status and releases }
end

---@param spec string
---@param args table
---@param seen table
---@return Unmet?
local function judge(spec, args, seen)
  local name, version = manager.parse(spec, seen.status)
  local package, installed = seen.status.packages[name] or {}, seen.installed[name]
  local fits = not version or packages.version_fits(version, package.version)
  local offered = seen.releases[spec]
  if offered ~= nil then
    version = offered and offered.version
    fits = offered and (package.version == offered.version or package.version == offered.updated)
  end
  if args.present then
    local right = package.state == "installed" and fits or seen.candidates[name] == false and not version
    return not right and { spec = spec, name = name, before = installed, after = packages.version_after(version) }
      or nil
  elseif installed and fits then
    return { spec = name, name = name, before = installed }
  elseif seen.candidates[name] == false and not version then
    packages.check_not_provided(name, stand_ins(name, seen.status), args)
  end
  if args.purge and package.state == "config-files" and fits then
    return { spec = name, name = name, before = "its configuration files", aside = true }
  end
end

function manager.unmet(args, seen)
  if not seen.candidates then
    return nil
  end
  local unmet = {}
  for _, spec in ipairs(args.packages) do
    unmet[#unmet + 1] = judge(spec, args, seen)
  end
  return unmet
end

function manager.name_in(spec, seen)
  return (manager.parse(spec, seen.status))
end

function manager.named(args, seen)
  local names = {}
  for _, spec in ipairs(args.packages) do
    local name, version, release = manager.parse(spec, seen.status)
    for _, real in ipairs(seen.candidates[name] == false and providers(name, seen.status) or { name }) do
      names[real] = not (version or release)
    end
  end
  return names
end

--- For `expect`: `facts.apt.status` after these moves.
---@param moves Transaction
---@param purge boolean?
---@return fun(status: table): table
local function status_after(moves, purge)
  return function(status)
    for name, move in pairs(moves) do
      local package = status.packages[name] or {}
      package.state, package.version = move.after and "installed" or "config-files", move.after or package.version
      status.packages[name] = (move.after or not purge) and package or nil
    end
    return status
  end
end

function manager.expect(args, moves, unmet)
  return { status = status_after(transaction.with_unmet(moves, unmet), args.purge) }
end

---@param args table
---@return string[]
local function permissions(args)
  return packages.words(
    (args.force or args.allow_downgrades) and "--allow-downgrades",
    (args.force or args.hold ~= nil) and "--allow-change-held-packages",
    args.force and "--allow-unauthenticated",
    args.no_recommends and "--no-install-recommends"
  )
end

function manager.install(args, specs)
  return packages.words("install", permissions(args), words_of(args.extra_install_args, "extra_install_args"), specs)
end

function manager.mark(args, names)
  return command.locking({ lock_timeout = args.lock_timeout }, packages.words("apt-mark", "manual", names))
end

function manager.auto_removals()
  local with_new = facts.apt.upgrades("upgrade", true, { "--with-new-pkgs" })
  return {
    with_new,
    facts.apt.upgrades("upgrade", true),
    facts.apt.upgrades("dist-upgrade", true),
    facts.apt.unneeded(),
  }
end

function manager.removes_unneeded(args)
  local extra = table.concat(words_of(args.extra_uninstall_args, "extra_uninstall_args"), " ")
  return args.auto_remove or regex.test("(?i)--auto-?remove|AutomaticRemove", extra)
end

function manager.marks()
  return { automatic = facts.apt.automatic() }
end

function manager.is_asked_for(name, seen)
  return not seen.automatic[name]
end

function manager.is_held(name, seen)
  return (seen.status.packages[name] or {}).held
end

function manager.unneeded()
  return facts.apt.unneeded()
end

function manager.remove(args, specs)
  local verb = args.purge and "purge" or "remove"
  return packages.words(verb, permissions(args), words_of(args.extra_uninstall_args, "extra_uninstall_args"), specs)
end

---@param args table
---@param kind string?
---@return Upgrade
function manager.upgrade(args, kind)
  local extra = words_of(args.extra_args, "extra_args")
  return {
    pending = facts.apt.upgrades(kind, args.auto_remove, extra),
    words = function()
      return packages.words(
        kind or "upgrade",
        args.auto_remove and "--auto-remove",
        args.allow_downgrades and "--allow-downgrades",
        extra
      )
    end,
  }
end

--- The options among the extra ones that change which version is the newest.
---@param args table
---@return string[]
local function target_release(args)
  local options, takes_value = {}, false
  for _, word in ipairs(words_of(args.extra_install_args, "extra_install_args")) do
    options[#options + 1] = (takes_value or regex.test("^(-[to]|--(target-release|default-release|option))", word))
        and word
      or nil
    takes_value = regex.test("^(-[to]|--(target-release|default-release|option))$", word)
  end
  return options
end

function manager.latest(args)
  return {
    pending = facts.apt.upgrades("dist-upgrade", false, target_release(args)),
    words = function(names)
      return manager.install(args, packages.words("--only-upgrade", names))
    end,
  }
end

--- To an apt older than 2.0, an unreachable mirror is always just a warning.
function manager.verify_refresh(_, out)
  if out.stderr:find("Failed to fetch", 1, true) then
    refuse(out.stderr)
  end
end

return manager
