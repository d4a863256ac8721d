-- Removes a package that an `owned` block no longer declares, and the dependencies that came with it.
local packages = require "deploy.packages.operations"
local removable = require "deploy.packages.removable"
local transaction = require "deploy.packages.transaction"

---@param manager Manager
---@param verdict RemovalVerdict
---@param seen table
---@return Change[]
local function changes_for(manager, verdict, seen)
  local moves, unmet = verdict.moves, {}
  for position, name in ipairs(verdict.names) do
    unmet[position] = { spec = name, name = name }
  end
  local given = merge(manager.plain_removal or {}, { present = false, lock_timeout = packages.lock_timeout.default })
  local expect = manager.expect(given, moves, unmet)
  expect[manager.facts.upgrades] = transaction.settled(moves)
  expect[facts.server.package_removal] = transaction.noted(transaction.with_unmet(moves, unmet))
  local command, verify = manager.command(given, manager.remove(given, verdict.names), seen)
  local changes = transaction.changes(moves, { run = command, verify = verify, expect = expect })
  for _, one in ipairs(changes) do
    one.maybe = verdict.maybe
  end
  return changes
end

---@param manager Manager
---@return Operation
return function(manager)
  return operation {
    summary = "A package, but not its configuration or data. It stays if another package or a later run needs it.",
    args = {
      package = { "string", required = true },
      installed = { "string", doc = "All packages that its command was to install, with spaces between them." },
      alike = { "table" },
      following = { "table" },
      declared = { "table" },
    },
    prepare = function(args)
      args.packages = {}
      for position, other in ipairs(args.alike) do
        args.packages[position] = other.package
      end
      packages.check_specs(manager, args.packages)
    end,
    observe = function(args, seen)
      return removable.observe(manager, args, seen)
    end,
    plan = function(args, seen)
      local verdict, reason = removable.judge(manager, args, seen)
      return verdict and changes_for(manager, verdict, seen), reason
    end,
    compare = transaction.compare,
  }
end
