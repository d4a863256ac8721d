local apt = require "deploy.tools.apt"
local command = require "operations.apt._command"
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
  spec_form = "`name`, `name:arch`, `name=version` or `name/release`",
  command = command.apt_get,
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

--- The name, the version, and whether the spec leaves the version open.
---@param spec string
---@param status table
---@return string name
---@return string? version
---@return boolean is_open
function manager.parse(spec, status)
  local name, arch, version, release = table.unpack(assert(regex.match(SPEC, spec)), 1, 4)
  return manager.name_of(name, arch, status), version or nil, not (version or release)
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

--- A provider stands in only for a name that no real package has, so apt is asked about those.
function manager.observe(args, seen)
  local candidates = {}
  for _, spec in ipairs(seen.status and args.present and args.packages or {}) do
    local name = manager.parse(spec, seen.status)
    if not seen.installed[name] and #providers(name, seen.status) > 0 then
      candidates[name] = facts.apt.candidate(name)
    end
  end
  return { status = facts.apt.status(), candidates = seen.status and candidates }
end

---@param spec string
---@param args table
---@param seen table
---@return Unmet?
local function judge(spec, args, seen)
  local name, version = manager.parse(spec, seen.status)
  local package, installed = seen.status.packages[name] or {}, seen.installed[name]
  local fits = not version or packages.version_fits(version, package.version)
  if args.present then
    local right = package.state == "installed" and fits or seen.candidates[name] == false and not version
    return not right and { spec = spec, name = name, before = installed, after = packages.version_after(version) }
      or nil
  elseif installed and fits then
    return { spec = name, name = name, before = installed }
  elseif args.purge and package.state == "config-files" and fits then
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

function manager.named(args, seen)
  local names = {}
  for _, spec in ipairs(args.packages) do
    local name, _, is_open = manager.parse(spec, seen.status)
    for _, real in ipairs(not is_open and {} or seen.installed[name] and { name } or providers(name, seen.status)) do
      names[real] = true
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

function manager.remove(args, specs)
  local verb = args.purge and "purge" or "remove"
  return packages.words(verb, permissions(args), words_of(args.extra_uninstall_args, "extra_uninstall_args"), specs)
end

---@param args table
---@param kind string?
---@return Upgrade
function manager.upgrade(args, kind)
  return {
    pending = facts.apt.upgrades(kind, args.auto_remove),
    words = function()
      return packages.words(
        kind or "upgrade",
        args.auto_remove and "--auto-remove",
        args.allow_downgrades and "--allow-downgrades"
      )
    end,
  }
end

function manager.latest(args)
  return {
    pending = facts.apt.upgrades("dist-upgrade"),
    words = function(names)
      return manager.install(args, packages.words("--only-upgrade", names))
    end,
  }
end

--- Without the option, an unreachable mirror is only a warning.
function manager.refresh(args)
  return command.locking(
    { lock_timeout = args.lock_timeout },
    { "apt-get", "update", "-q", "-oAPT::Update::Error-Mode=any" }
  )
end

--- An apt older than 2.0 ignores that option.
function manager.verify_refresh(_, out)
  if out.stderr:find("Failed to fetch", 1, true) then
    refuse(out.stderr)
  end
end

return manager
