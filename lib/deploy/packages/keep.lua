-- Marks the named packages as asked for, so that the manager does not remove them with what they came with.
local transaction = require "deploy.packages.transaction"

local keep = operation {
  observe = function(args, seen)
    local observed = args.manager.observe(args.given, seen)
    observed.installed, observed.automatic = args.manager.facts.packages(), args.manager.facts.automatic()
    return observed
  end,
  plan = function(args, seen)
    local manager, moves, names = args.manager, {}, {}
    for name in pairs(args.names or manager.named(args.given, seen)) do
      if seen.installed[name] and seen.automatic[name] then
        moves[name], names[#names + 1] = { before = { automatic = true }, after = { automatic = false } }, name
      end
    end
    if #names == 0 then
      return nil, "already installed"
    end
    return transaction.changes(moves, {
      reason = table.concat(names, ", ") .. " must be kept even if no other package needs it",
      run = manager.mark(args.given, names),
      changed_if = transaction.uncounted(args.given),
      expect = { automatic = transaction.settled(moves), [manager.facts.outcome] = transaction.spared(moves) },
      stale = manager.auto_removals and manager.auto_removals() or {},
    })
  end,
}

---@param manager Manager
---@param args table
---@param names table<string, any>? By default, the packages that `args.packages` stands for.
---@return Step?
return function(manager, args, names)
  return manager.mark and args.present and step(keep, { manager = manager, given = args, names = names }) or nil
end
