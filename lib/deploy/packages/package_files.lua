-- Installs packages from files, all in one command, since they may need each other.
local fetch = require "deploy.packages.fetch"
local keep = require "deploy.packages.keep"
local resources = require "deploy.packages.resources"
local transaction = require "deploy.packages.transaction"

local package_files = {}

-- The manager knows a file by its ending, and may read it as another user.
local GATHER = fetch.FUNCTION
  .. [[folder=$(mktemp -d "${TMPDIR:-/var/tmp}/packages.XXXXXX") || exit
trap 'rm -rf "$folder"' EXIT; chmod 755 "$folder"; umask 022
ending=$1; count=$2; shift 2
while [ "$count" -gt 0 ]; do
  eval "source=\$DEPLOY_FILE_$count; unset DEPLOY_FILE_$count"
  fetch "$source" >"$folder/$count.$ending" || exit
  count=$((count - 1))
done
"$@" "$folder"/*]]

--- The words of a command that runs `words` with the files as further arguments. `plan` names them in its variables.
---@param sources string[]?
---@param ending string
---@param words string[]
---@return string[]
function package_files.around(sources, ending, words)
  if not sources then
    return words
  end
  local all = { "sh", "-c", GATHER, "sh", ending, tostring(#sources) }
  return table.move(words, 1, #words, #all + 1, all)
end

---@class PackageFormat
---@field manager Manager
---@field fact fun(src: string): Fact
---@field identify fun(file: table, seen: table): string, boolean Its name, and whether this version is installed.

---@param format PackageFormat
---@param args table
---@param seen table
---@return Unmet[]
local function unmet(format, args, seen)
  local list = {}
  for position, file in ipairs(seen.files) do
    local name, is_installed = format.identify(file, seen)
    local before = seen.installed[name]
    if args.present and not is_installed then
      list[#list + 1] = { spec = args.src[position], name = name, before = before, after = file.version }
    elseif before and not args.present then
      list[#list + 1] = { spec = name, name = name, before = before }
    end
  end
  return list
end

---@param format PackageFormat
---@param definition table
---@return Operation
function package_files.operation(format, definition)
  local manager = format.manager
  definition.subject = "src"
  definition.details = "The files are installed together, with dependencies from the repositories. They are read in "
    .. "every run to learn which packages they hold; of a URL, only the start."
  definition.args.src = { "list", required = true, doc = "Paths on the host, or URLs." }
  definition.args.present = { "boolean", default = true, doc = "false removes the packages, whatever their version." }
  definition.observe = function(args, seen)
    local observed = manager.observe({ packages = {} }, seen)
    observed.installed, observed.files = manager.facts.packages(), {}
    observed.automatic = args.present and manager.facts.automatic()
    for position, src in ipairs(args.src) do
      observed.files[position] = format.fact(tostring(src))
    end
    return observed
  end
  local install = { observe = definition.observe, compare = transaction.compare }
  install.plan = function(args, seen)
    local wanted, moves, specs = unmet(format, args, seen), {}, {}
    for position, package in ipairs(wanted) do
      moves[package.name], specs[position] = package, package.spec
    end
    if #wanted == 0 then
      return nil, args.present and "already installed" or "not installed"
    end
    local words = args.present and manager.install(args, {}) or manager.remove(args, specs)
    local run, verify = manager.command(merge(args, { files = args.present and specs or nil }), words, seen)
    -- An address may hold a password, so it is no argument.
    for position, spec in ipairs(args.present and specs or {}) do
      run.env["DEPLOY_FILE_" .. #specs + 1 - position] = spec
    end
    local expect = manager.expect(args, moves, wanted)
    expect[facts.server.package_removal] = transaction.noted(moves)
    return transaction.changes(moves, { run = run, verify = verify, expect = expect })
  end
  install = operation(install)
  definition.owns = function(args, seen)
    local list = {}
    for position, file in ipairs(args.present and seen.files or {}) do
      local name = format.identify(file, seen)
      list[position] = resources.package(manager, name, seen.installed[name])
    end
    return list
  end
  definition.steps = function(args, seen)
    local names = {}
    for _, file in ipairs(seen.files) do
      names[format.identify(file, seen)] = true
    end
    return { step(install, args), keep(manager, merge(args, { packages = {} }), names) }
  end
  return operation(definition)
end

return package_files
