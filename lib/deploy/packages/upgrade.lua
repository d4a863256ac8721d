-- Carries out the pending upgrades, if there are any.
local transaction = require "deploy.packages.transaction"

---@class Upgrade
---@field pending Fact What it would do.
---@field words fun(names: string[]): string[] The manager's arguments for doing that.
---@field only (fun(seen: table): table<string, any>)? Limits it to these packages.

local upgrade = operation {
  observe = function(args, seen)
    local observed = args.upgrade.only and args.manager.observe(args.given, seen) or {}
    observed.installed, observed.pending = args.manager.facts.packages(), args.upgrade.pending
    return observed
  end,
  plan = function(args, seen)
    local manager, only = args.manager, args.upgrade.only and args.upgrade.only(seen)
    local moves, names = {}, {}
    for name, move in pairs(seen.pending) do
      if not only or (only[name] and seen.installed[name] and move.after) then
        moves[name], names[#names + 1] = { before = seen.installed[name] or move.before, after = move.after }, name
      end
    end
    if #names == 0 then
      return nil, "there is nothing to upgrade"
    end
    local command, verify = manager.command(args.given, args.upgrade.words(names), seen)
    return transaction.changes(moves, {
      reason = transaction.count(#names) .. " can be upgraded",
      run = command,
      verify = verify,
      stale = transaction.stale(manager, not args.given.auto_remove),
      -- The new versions are left out: they may be a preview, which would cast doubt on every package check below.
      expect = { [manager.facts.upgrades] = transaction.settled(moves) },
    })
  end,
  compare = transaction.compare,
}

---@param manager Manager
---@param args table
---@param kind Upgrade
---@return Step
return function(manager, args, kind)
  return step(upgrade, { manager = manager, given = args, upgrade = kind })
end
