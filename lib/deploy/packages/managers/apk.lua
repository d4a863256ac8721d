local apk = require "deploy.tools.apk"
local packages = require "deploy.packages.operations"
local transaction = require "deploy.packages.transaction"

local SPEC = [[^([A-Za-z0-9_.][A-Za-z0-9_.+:-]*)(@[\w.-]+)?(?:([<>]?[=~]{1,2}|[=~]?[<>])([\w.-]+))?$]]

local FATAL = 99

-- apk exits 99 on a busy lock, and does not say whose it is.
local RUN = ([[apk "$@" && exit; code=$?; lock=/lib/apk/db/lock
[ $code != 99 ] || %s; exit $code]]):format(packages.NAME_HOLDER)

---@class ApkManager: Manager
local manager = {
  name = "apk",
  facts = facts.apk,
  sources = apk.SOURCES,
  stamp = apk.STAMP,
  spec_form = "`name`, `name=version`, `name~version`, `name>=version` or `name@tag`",
}

--- apk would take a name that ends in `.apk` for a file.
function manager.is_spec(spec)
  return regex.test(SPEC, spec) and not spec:find("%.apk$")
end

---@param spec string
---@return string name
---@return string? version If it is an exact one.
---@return string entry As apk writes it in its world, where `~=` and `=~` are `~`.
local function parse(spec)
  local found = assert(regex.match(SPEC, spec))
  local given = found[3] or ""
  local operator = (given:match("[<>]") or "") .. (given:match("~") or given:match("=") or "")
  return found[1], operator == "=" and found[4] or nil, found[1] .. (found[2] or "") .. operator .. (found[4] or "")
end

---@param version any
---@return boolean
local function is_broken(version)
  return type(version) == "string" and version:find("(broken)", 1, true) ~= nil
end

--- apk 2 accepts `>~` and `<~`, but writes a `?` for them into its world, after which every command fails.
---@param spec string
---@return boolean
local function needs_apk_3(spec)
  return select(3, parse(spec)):find("[<>]~") ~= nil
end

function manager.observe(args)
  local observed = { world = facts.apk.world(), provides = facts.apk.provides() }
  for _, spec in ipairs(args.packages) do
    observed.version = needs_apk_3(spec) and facts.apk.version() or observed.version
  end
  return observed
end

---@param given string
---@param seen table
---@return Unmet?
local function to_add(given, seen)
  local name, version, spec = parse(given)
  local installed, entry = seen.installed[name], seen.world[name]
  -- A bare name leaves someone else's version or tag as it is.
  local is_listed = entry == spec or (spec == name and entry and entry:sub(1, 1) ~= "!")
  local is_there = installed and (not version or installed == version) or not installed and seen.provides[name]
  if needs_apk_3(spec) and seen.version:find("^2%.") then
    refuse(("apk 2 cannot keep %s; write the version with `>=`, `<` or `~`"):format(given))
  elseif is_broken(installed) then
    refuse(("%s is installed, but broken; put the cause right and run `apk fix %s`, or remove it"):format(name, name))
  elseif not is_there then
    return {
      spec = is_listed and entry or spec,
      name = name,
      before = installed,
      after = packages.version_after(version),
    }
  elseif not is_listed then
    return { spec = spec, name = name, before = { world = entry or false }, after = { world = spec }, aside = true }
  end
end

---@param spec string
---@param seen table
---@param args table
---@return Unmet?
local function to_delete(spec, seen, args)
  local name, version = parse(spec)
  local installed, entry = seen.installed[name], seen.world[name]
  if installed and (not version or installed == version) then
    return { spec = name, name = name, before = installed }
  elseif not installed and entry and entry:sub(1, 1) ~= "!" then
    return { spec = name, name = name, before = { world = entry }, aside = true }
  elseif not installed and seen.provides[name] and name:find(":") then
    packages.check_not_provided(
      name,
      seen.installed[seen.provides[name]] and { [seen.provides[name]] = true } or {},
      args
    )
  end
end

function manager.unmet(args, seen)
  local unmet = {}
  for _, spec in ipairs(args.packages) do
    if args.present then
      unmet[#unmet + 1] = to_add(spec, seen)
    else
      unmet[#unmet + 1] = to_delete(spec, seen, args)
    end
  end
  return unmet
end

function manager.name_in(spec)
  return (parse(spec))
end

function manager.named(args, seen)
  local names = {}
  for _, spec in ipairs(args.packages) do
    local name = parse(spec)
    names[not seen.installed[name] and seen.provides[name] or name] = true
  end
  return names
end

function manager.expect(args, moves, unmet)
  local versions, entries = {}, {}
  for _, package in ipairs(unmet) do
    entries[package.name] = { after = args.present and package.spec or nil }
    versions[package.name] = not package.aside and { after = package.after } or nil
  end
  for name, move in pairs(moves) do
    versions[name] = (type(move.after) == "string" or not move.after) and move or versions[name]
  end
  return { installed = transaction.applied(versions), world = transaction.applied(entries) }
end

function manager.install(_, specs)
  return packages.words("add", specs)
end

function manager.remove(_, specs)
  return packages.words("del", specs)
end

function manager.removes_unneeded()
  return true
end

function manager.marks()
  return { world = facts.apk.world(), provides = facts.apk.provides() }
end

function manager.is_asked_for(name, seen)
  for listed, entry in pairs(seen.world) do
    if entry:sub(1, 1) ~= "!" and (listed == name or seen.provides[listed] == name) then
      return true
    end
  end
  return false
end

function manager.upgrade(args)
  return {
    pending = facts.apk.upgrades(args.available),
    words = function()
      return packages.words("upgrade", args.available and "--available")
    end,
  }
end

function manager.latest()
  return {
    pending = facts.apk.upgrades(),
    words = function(names)
      return packages.words("upgrade", names)
    end,
  }
end

---@param args table
---@param words string[]
---@return Command
local function locking(args, words)
  local command = sh(RUN, table.unpack(words))
  command.label = "apk " .. table.concat(words, " ")
  command.retry = packages.wait_for_lock(args, function(said)
    return said:find("Unable to lock database: [^\n]*temporar") and "/lib/apk/db/lock"
  end)
  return command
end

---@param _ table
---@param out Output
local function refuse_errors(_, out)
  if out.stderr:find("ERROR:", 1, true) then
    refuse(out.stderr)
  end
end

--- The exit code counts the broken packages, old ones too, so with those only the messages can tell. apk 2 does not
--- count a trigger that fails, such as the one that builds the initramfs.
function manager.command(args, words, seen)
  local command, codes = locking(args, words), { 0 }
  for _, version in next, seen.installed do
    codes[#codes + 1] = is_broken(version) and #codes < FATAL and #codes or nil
  end
  command.detach, command.success_codes = true, codes
  return command, #codes > 1 and refuse_errors or packages.check_scripts([[^ERROR: \S+\.trigger: ]])
end

--- Without the option, apk 2 keeps a recent index and says OK.
function manager.refresh(args)
  return locking(args, { "update", "--force-refresh" })
end

return manager
