-- The operations that every package manager has, made from a description of the manager.
local index = require "deploy.packages.refresh"
local install = require "deploy.packages.install"
local keep = require "deploy.packages.keep"
local selection = require "deploy.packages.selection"
local unneeded = require "deploy.packages.unneeded"
local upgrade = require "deploy.packages.upgrade"

---@class Manager
---@field name string
---@field facts table Its `packages`, `upgrades`, `outcome`; with `refresh` `index` and `last_update`; with `mark`
--- `automatic`.
---@field sources string[]? The files and folders that say where packages come from.
---@field stamp string? Where the last update is noted.
---@field is_spec fun(spec: string): any
---@field spec_form string
---@field patterns Patterns? For specs that stand for whatever the index offers.
---@field refresh (fun(args: table): Command)? Without it, the manager keeps its index fresh by itself.
---@field verify_refresh fun(seen: table, out: Output)?
---@field indexed table[]? The facts besides `upgrades` that a refresh may change.
---@field observe fun(args: table, seen: table): table What `unmet` and `named` need.
---@field unmet fun(args: table, seen: table): Unmet[]? Nil until all that it needs is seen.
---@field named fun(args: table, seen: table): table<string, boolean> The packages that `packages` stands for, each
--- with whether `latest` applies to it.
---@field name_in fun(spec: string, seen: table, foreseen: table): string? A spec's bare name; nil for a group.
--- `foreseen` has the packages as its command will leave them.
---@field mark (fun(args: table, names: string[]): Command)? Marks them as asked for, where `install` does not.
---@field auto_removals (fun(): Fact[])? The pending upgrades that depend on those marks.
---@field removes_unneeded (fun(args: table): boolean)? Whether this removal or upgrade also takes what nothing needs.
---@field marks (fun(): table)? With that, what `is_asked_for` needs.
---@field is_asked_for (fun(name: string, seen: table): boolean)?
---@field unneeded (fun(): Fact)? What it would take now, which no refresh of the index puts in doubt.
---@field install fun(args: table, specs: string[]): string[]
---@field remove fun(args: table, specs: string[]): string[]
---@field plain_removal table? The `args` with which `remove` takes only what it is given, whatever the settings.
---@field is_held (fun(name: string, seen: table): boolean?)?
---@field simulates_both boolean? It can simulate a removal together with an installation.
---@field upgrade fun(args: table): Upgrade
---@field latest fun(args: table): Upgrade
---@field command fun(args: table, words: string[], seen: table): Command, function? With a `verify` for its change.
---@field expect fun(args: table, moves: Transaction, unmet: Unmet[]): table

local packages = {}

local FOR_REMOVAL = { "purge", "extra_uninstall_args", "extra_global_uninstall_args" }

---@type Argument
packages.lock_timeout = { "seconds", default = 300, doc = "How long to wait while another program holds the lock." }

---@type Argument
local cache_time =
  { "seconds", doc = "Skip the update if an operation made one this recently, and no source has changed since." }

---@type Argument
packages.changed_by = {
  "string",
  default = "anything",
  choices = { "anything", "packages" },
  doc = 'With "packages", a newer index or the mark that keeps a package does not count as a change.',
}

---@type table<string, Argument>
local LENIENCY = {
  only_installed = { "boolean", default = false, doc = "Pass over those that are not installed, as for `latest`." },
  keep_providers = {
    "boolean",
    default = false,
    doc = "In a removal, pass over a name that only other packages provide. By default that is an error.",
  },
  changed_by = packages.changed_by,
}

--- The items of all lists, in order. False stands for none, and a string for itself.
---@param ... string[]|string|false|nil
---@return string[]
function packages.words(...)
  local words = {}
  for position = 1, select("#", ...) do
    local part = select(position, ...) or {}
    for _, word in ipairs(type(part) == "table" and part or { part }) do
      words[#words + 1] = word
    end
  end
  return words
end

--- Whether a version is the wanted one, in which `*` stands for anything.
---@param wanted string
---@param version any
---@return boolean
function packages.version_fits(wanted, version)
  local pattern = "^" .. wanted:gsub("[^%w*]", "%%%0"):gsub("%*+", ".*") .. "$"
  return type(version) == "string" and version:find(pattern) ~= nil
end

--- The version that a spec will give, as far as the spec alone can tell.
---@param wanted string?
---@return any
function packages.version_after(wanted)
  return wanted and not wanted:find("*", 1, true) and wanted or unknown()
end

--- Shell text that names the process which has the file `$lock` open, for managers that do not.
packages.NAME_HOLDER = [[for fd in /proc/[0-9]*/fd/*; do
  [ "$fd" -ef "$lock" ] || continue
  pid=${fd#/proc/}; pid=${pid%%/*}
  echo "It is held by process $pid ($(cat "/proc/$pid/comm"))" >&2; break
done]]

--- For a change's `verify`, where a manager exits 0 although a package's script or a hook has failed.
---@param pattern string A regex for the line that says so.
---@return fun(seen: table, out: Output)
function packages.check_scripts(pattern)
  return function(_, out)
    local found = regex.match("(?m)((?:^.*\n){0,5}^.*(?:" .. pattern .. ").*)", out.stdout .. "\n" .. out.stderr)
    if found then
      refuse("the packages were changed, but a script failed; put that right before a reboot:\n" .. found[1])
    end
  end
end

--- Refuses to remove a name that only other packages provide. Whether those should go is for the script to say.
---@param name string
---@param providers table<string, any> Those that do not declare that they replace a package of that name.
---@param args table
function packages.check_not_provided(name, providers, args)
  local named = {}
  for _, spec in ipairs(args.packages) do
    named[spec:match("^[^=]*")] = true
  end
  for provider in pairs(args.keep_providers and {} or providers) do
    if not named[provider] then
      refuse(("no package is called %s, but %s provides it; name %s to remove it"):format(name, provider, provider))
    end
  end
end

--- For a command's `retry`.
---@param args table
---@param busy fun(said: string): string|false|nil The lock, if the output says that it is busy.
---@return table
function packages.wait_for_lock(args, busy)
  return {
    timeout = args.lock_timeout,
    when = function(out)
      local lock = out.exit_code ~= 0 and busy(out.stderr)
      local holder = lock and out.stderr:match("held by (process %d+[^\n]*)")
      return lock and ("the lock %s%s"):format(lock, holder and ", held by " .. holder or "")
    end,
  }
end

---@param manager Manager
---@param specs any[]
---@param takes_patterns boolean?
function packages.check_specs(manager, specs, takes_patterns)
  for position, spec in ipairs(specs) do
    specs[position] = tostring(spec)
    if not (manager.is_spec(specs[position]) or takes_patterns and selection.pattern(manager, specs[position])) then
      refuse(("%q is no package for %s; list each by itself, as %s"):format(spec, manager.name, manager.spec_form))
    end
  end
end

---@param manager Manager
---@param args table
---@return Step[]
local function preparation(manager, args)
  local list = {}
  local upgrades = args.upgrade or args.update and not manager.refresh
  list[#list + 1] = args.update and manager.refresh and index.step(manager, args) or nil
  list[#list + 1] = upgrades and upgrade(manager, args, manager.upgrade(args)) or nil
  return list
end

---@param manager Manager
---@param args table
---@param adjust function?
---@return Step[]
local function named_steps(manager, args, adjust)
  local list = {}
  list[#list + 1] = #args.packages > 0 and install(manager, args) or nil
  list[#list + 1] = #args.packages > 0 and keep(manager, args) or nil
  if args.latest and #args.packages > 0 then
    local latest = manager.latest(args)
    latest.only = function(seen)
      return manager.named(args, seen)
    end
    list[#list + 1] = upgrade(manager, args, latest)
  end
  if adjust then
    adjust(args, list)
  end
  return list
end

--- For a list of packages that depends on the host.
local selected = operation {
  observe = function(args, seen)
    return selection.observe(args.manager, args.given, seen)
  end,
  steps = function(args, seen)
    local given = merge(args.given, { packages = selection.of(args.manager, args.given, seen) })
    return named_steps(args.manager, given, args.adjust), "none of them is installed"
  end,
}

--- `definition.steps(args, steps)` may add to the steps for the named packages.
---@param manager Manager
---@param definition table
---@return Operation
function packages.packages(manager, definition)
  ---@type function?, function?
  local prepare, adjust = definition.prepare, definition.steps
  definition.subject, definition.owns, definition.independent = "packages", "steps", true
  definition.args = merge({
    packages = { "list", doc = "Each as " .. manager.spec_form .. "." },
    present = { "boolean", doc = "false removes them. Otherwise they stay even when no other package needs them." },
    latest = { "boolean", default = false, doc = "Also upgrade those that are given without a version." },
    update = { "boolean", doc = "Refresh the index first. By default, only with `cache_time`." },
    upgrade = { "boolean", default = false, doc = "Upgrade all installed packages first." },
    cache_time = manager.refresh and cache_time,
    lock_timeout = packages.lock_timeout,
  }, LENIENCY, definition.args)
  definition.prepare = function(args)
    for _, name in ipairs(args.present == nil and FOR_REMOVAL or {}) do
      if args[name] then
        refuse(("`%s` applies only to a removal; add `present = false`, or leave it out"):format(name))
      end
    end
    args.present = args.present ~= false
    if args.update == nil then
      args.update = args.cache_time ~= nil
    end
    if not (args.packages or args.update or args.upgrade) then
      refuse(manager.name .. ".packages needs `packages`, `update` or `upgrade`; a nil value counts as missing")
    elseif args.latest and not args.present then
      refuse("`latest` and `present = false` contradict each other")
    end
    args.packages = args.packages or {}
    packages.check_specs(manager, args.packages, true)
    return prepare and prepare(args)
  end
  definition.steps = function(args)
    local list = preparation(manager, args)
    local named = selection.is_needed(manager, args)
        and { step(selected, { manager = manager, given = args, adjust = adjust }) }
      or named_steps(manager, args, adjust)
    return table.move(named, 1, #named, #list + 1, list), "the list of packages is empty"
  end
  return operation(definition)
end

---@param manager Manager
---@param definition table
---@return Operation
function packages.update(manager, definition)
  definition.summary = "Refresh the index of available packages."
  definition.details =
    "It counts as changed only if the index's content differs, and fails if any source is unreachable."
  definition.args = merge({ cache_time = cache_time, lock_timeout = packages.lock_timeout }, definition.args)
  definition.steps = function(args)
    return index.step(manager, args)
  end
  return operation(definition)
end

--- A step, for a fact that lists packages which it will remove.
---@param manager Manager
---@param removal Step
---@param moves Fact
---@param reason string? Why it is skipped, when it is.
---@return Step
function packages.removing(manager, removal, moves, reason)
  return unneeded {
    manager = manager,
    removal = removal,
    reason = reason or "there is nothing to upgrade",
    observe = function()
      return { moves = moves }
    end,
    moves = function(seen)
      return seen.moves
    end,
  }
end

--- `kind` is by default the manager's `upgrade`.
---@param manager Manager
---@param definition table
---@param kind (fun(args: table): Upgrade)?
---@return Operation
function packages.upgrade(manager, definition, kind)
  local usual = "It goes by the index as the host has it, and is skipped if that has nothing newer. After an "
    .. "update, a plan previews it against the mirror. It runs as a job, so a lost connection does not stop it."
  definition.details = definition.details or usual
  definition.args = merge({ lock_timeout = packages.lock_timeout }, definition.args)
  definition.steps = function(args)
    local chosen = (kind or manager.upgrade)(args)
    local whole = upgrade(manager, args, chosen)
    if manager.removes_unneeded and manager.removes_unneeded(args) then
      whole = packages.removing(manager, whole, chosen.pending)
      whole = manager.unneeded and packages.removing(manager, whole, manager.unneeded()) or whole
    end
    return whole
  end
  return operation(definition)
end

return packages
