-- Holds `packages` at their versions, or with `hold = false` releases them.
local command = require "deploy.packages.apt_command"
local manager = require "deploy.packages.managers.apt"
local packages = require "deploy.packages.operations"
local transaction = require "deploy.packages.transaction"

return operation {
  observe = function()
    return { status = facts.apt.status() }
  end,
  owns = function(args, seen)
    local list = {}
    for position, spec in ipairs(args.hold and args.packages or {}) do
      local name = manager.parse(spec, seen.status)
      local label, exists = "the hold on " .. name, (seen.status.packages[name] or {}).held
      list[position] = { kind = "apt.hold", id = name, label = label, exists = exists, args = { package = name } }
    end
    return list
  end,
  plan = function(args, seen)
    local moves, names = {}, {}
    for _, spec in ipairs(args.packages) do
      local name = manager.parse(spec, seen.status)
      if ((seen.status.packages[name] or {}).held or false) ~= args.hold then
        moves[name], names[#names + 1] = { before = { held = not args.hold }, after = { held = args.hold } }, name
      end
    end
    if #names == 0 then
      return nil, args.hold and "already held" or "not held"
    end
    local function marked(status)
      for _, name in ipairs(names) do
        status.packages[name] = status.packages[name] or { state = "not-installed", version = "" }
        status.packages[name].held = args.hold or nil
      end
      return status
    end
    return transaction.changes(moves, {
      run = command.locking(
        { lock_timeout = args.lock_timeout },
        packages.words("apt-mark", args.hold and "hold" or "unhold", names)
      ),
      expect = {
        status = marked,
        [facts.apt.outcome] = { moves = {} },
        [facts.apt.upgrades] = args.hold and transaction.settled(moves) or nil,
      },
      stale = { not args.hold and facts.apt.upgrades or nil },
    })
  end,
}
