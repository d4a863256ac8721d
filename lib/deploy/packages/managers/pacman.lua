local packages = require "deploy.packages.operations"
local pacman = require "deploy.tools.pacman"
local transaction = require "deploy.packages.transaction"

local SPEC = [[^([\w@][\w@.+-]*)(?:=([\w.+:~-]+))?$]]

-- pacman does not say whose its lock is.
local RUN = ([[case $1 in -[DQ]*) ;; *) set -- --noprogressbar "$@" ;; esac
pacman --noconfirm "$@" && exit; code=$?; lock=/var/lib/pacman/db.lck
[ ! -e $lock ] || %s; exit $code]]):format(packages.NAME_HOLDER)

---@class PacmanManager: Manager
local manager = {
  name = "pacman",
  facts = facts.pacman,
  sources = pacman.SOURCES,
  stamp = pacman.STAMP,
  spec_form = "`name`, `name=version` or a group's name",
}

function manager.is_spec(spec)
  return regex.test(SPEC, spec)
end

---@param spec string
---@return string name
---@return string? version
local function parse(spec)
  local found = assert(regex.match(SPEC, spec))
  return found[1], found[2] or nil
end

function manager.observe(args, seen)
  local meanings = {}
  for _, spec in ipairs(seen.installed and args.packages or {}) do
    meanings[spec] = not (seen.installed[spec] or spec:find("=")) and facts.pacman.members(spec) or nil
  end
  return { meanings = seen.installed and meanings }
end

--- The specs, with groups and provided names replaced by their packages.
---@param args table
---@param seen table
---@return string[]
local function expand(args, seen)
  local specs = {}
  for _, spec in ipairs(args.packages) do
    local meaning = seen.meanings[spec] or { members = {} }
    local provider = seen.installed[meaning.provider] and meaning.provider
    if provider and not args.present then
      local stands_in = not (meaning.is_replaced or next(meaning.members))
      packages.check_not_provided(spec, { [provider] = stands_in or nil }, args)
      provider = nil
    end
    for name in pairs(not provider and next(meaning.members) and meaning.members or { [provider or spec] = true }) do
      specs[#specs + 1] = name
    end
  end
  return specs
end

function manager.unmet(args, seen)
  local unmet = {}
  for _, spec in ipairs(seen.meanings and expand(args, seen) or {}) do
    local name, version = parse(spec)
    local before = seen.installed[name]
    local fits = before and (not version or before == version or packages.version_fits(version .. "-*", before))
    if args.present and not fits then
      unmet[#unmet + 1] = { spec = spec, name = name, before = before, after = packages.version_after(version) }
    elseif fits and not args.present then
      unmet[#unmet + 1] = { spec = name, name = name, before = before }
    end
  end
  return seen.meanings and unmet
end

function manager.name_in(spec, seen)
  local meaning = seen.meanings[spec]
  return not (meaning and next(meaning.members) and not seen.installed[meaning.provider]) and parse(spec) or nil
end

function manager.named(args, seen)
  local names = {}
  for _, spec in ipairs(expand(args, seen)) do
    local name, version = parse(spec)
    names[name] = not version
  end
  return names
end

function manager.expect(_, moves, unmet)
  return { installed = transaction.applied(transaction.with_unmet(moves, unmet)) }
end

function manager.install(_, specs)
  return packages.words({ "-S", "--needed" }, specs)
end

function manager.remove(_, specs)
  return packages.words("-R", specs)
end

function manager.upgrade()
  return {
    pending = facts.pacman.upgrades(),
    words = function()
      return { "-Su" }
    end,
  }
end

function manager.latest(args)
  return {
    pending = facts.pacman.upgrades(),
    words = function(names)
      return manager.install(args, names)
    end,
  }
end

---@param args table
---@param words string[]
---@return Command
local function locking(args, words)
  local command = sh(RUN, table.unpack(words))
  command.env, command.label = { LC_ALL = "C" }, "pacman " .. table.concat(words, " ")
  command.retry = packages.wait_for_lock(args, function(said)
    return said:find("unable to lock database", 1, true) and "/var/lib/pacman/db.lck"
  end)
  return command
end

function manager.mark(args, names)
  return locking(args, packages.words({ "-D", "--asexplicit" }, names))
end

--- pacman exits 0 after a hook or a script has failed, such as the one that builds the initramfs.
function manager.command(args, words)
  local command = locking(args, words)
  command.detach = true
  return command, packages.check_scripts("^error: command (failed to execute correctly|terminated by signal)")
end

function manager.refresh(args)
  return locking(args, { "-Sy" })
end

return manager
