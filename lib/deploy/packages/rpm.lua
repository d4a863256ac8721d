-- What dnf and zypper share, since both keep their packages in rpm's database.
local package_files = require "deploy.packages.package_files"
local packages = require "deploy.packages.operations"
local rpm = require "deploy.tools.rpm"
local transaction = require "deploy.packages.transaction"

local SPEC = [[^([\w/][\w.+:~^/()-]*)(?:=([\w.+:~^*-]+))?$]]
local ARCH = [[^(.+)\.(noarch|x86_64|aarch64|ppc64le|s390x|riscv64|armv7hl)$]]

local shared = {}

--- rpm only warns of a script that fails after the files are in place, such as the one that builds the initramfs.
shared.check_scripts = packages.check_scripts([[scriptlet failed|lua script failed|[Ee]rror in \S+ scriptlet]])

--- The epoch and the release may be left out.
---@param wanted string?
---@param versions any
---@return boolean
local function fits(wanted, versions)
  for installed in (wanted and type(versions) == "string" and versions or ""):gmatch("[^, ]+") do
    local number = assert(wanted):gsub("^0:", "")
    installed = number:find(":") and installed or installed:gsub("^%d+:", "")
    if packages.version_fits(number, installed) or packages.version_fits(number .. "-*", installed) then
      return true
    end
  end
  return not wanted and versions ~= nil
end

--- `name-1.0` is a name and a version only if a package of that shorter name is installed.
---@param spec string
---@param installed table<string, any>
---@return string name
---@return string? version
local function parse(spec, installed)
  local found = assert(regex.match(SPEC, spec))
  local name = (regex.match(ARCH, found[1]) or found)[1]
  for dash in (not (found[2] or installed[name]) and name or ""):gmatch("()%-%d") do
    if installed[name:sub(1, dash - 1)] then
      return name:sub(1, dash - 1), name:sub(dash + 1)
    end
  end
  return name, found[2] or nil
end

---@param args table
---@param seen table
---@return table
local function observe(args, seen)
  local providers, stand_ins = {}, {}
  for _, spec in ipairs(seen.installed and args.present and args.packages or {}) do
    local name, version = parse(spec, seen.installed)
    providers[spec] = not (seen.installed[name] or version) and facts.rpm.providers(name) or nil
  end
  -- These are asked for before it is known which names are installed, to save a round trip.
  for _, spec in ipairs(not args.present and args.packages or {}) do
    stand_ins[spec] = not spec:find("=") and facts.rpm.providers(parse(spec, {}), true) or nil
  end
  return { providers = seen.installed and providers, stand_ins = stand_ins }
end

---@param args table
---@param seen table
---@return Unmet[]?
local function unmet(args, seen)
  local list = {}
  for _, spec in ipairs(seen.providers and args.packages or {}) do
    local name, version = parse(spec, seen.installed)
    local before = seen.installed[name]
    if not before then
      packages.check_not_provided(name, seen.stand_ins[spec] or {}, args)
    end
    if (fits(version, before) or next(seen.providers[spec] or {}) ~= nil) ~= args.present then
      local after = args.present and packages.version_after(version) or nil
      list[#list + 1] = { spec = spec, name = name, before = before, after = after }
    end
  end
  return seen.providers and list
end

---@param args table
---@param seen table
---@return table<string, boolean>
local function named(args, seen)
  local names = {}
  for _, spec in ipairs(args.packages) do
    local name, version = parse(spec, seen.installed)
    for real in pairs(seen.providers[spec] or { [name] = true }) do
      names[real] = not version
    end
  end
  return names
end

---@param _ table
---@param moves Transaction
---@param wanted Unmet[]
---@return table
local function expect(_, moves, wanted)
  local function remaining(providers)
    for name, move in pairs(moves) do
      providers[name] = providers[name] and move.after
    end
    return providers
  end
  local about = {}
  for name in pairs(moves) do
    about[#about + 1] = name
  end
  return {
    installed = transaction.applied(transaction.with_unmet(moves, wanted)),
    [facts.rpm.providers] = { update = remaining, about = about },
  }
end

--- The part of a manager that only reads rpm's database.
---@param name string
---@return Manager
function shared.manager(name)
  return {
    name = name,
    facts = facts[name],
    spec_form = "`name`, `name=version`, `name-version`, or a name or file that a package provides",
    is_spec = function(spec)
      return regex.test(SPEC, spec) and not spec:find("%.rpm$")
    end,
    observe = observe,
    unmet = unmet,
    named = named,
    name_in = function(spec, _, foreseen)
      return (parse(spec, foreseen))
    end,
    expect = expect,
  }
end

--- The operation that installs `.rpm` files.
---@param manager Manager
---@param definition table
---@return Operation
function shared.files(manager, definition)
  local function identify(file, seen)
    local name = rpm.name_of(file.name, file.arch)
    return name, fits(file.version, seen.installed[name])
  end
  definition.summary = "Keep the packages in `.rpm` files installed or absent."
  definition.args.lock_timeout, definition.args.changed_by = packages.lock_timeout, packages.changed_by
  return package_files.operation({ manager = manager, fact = facts.rpm.file, identify = identify }, definition)
end

return shared
