local command = require "deploy.packages.apt_command"
local manager = require "deploy.packages.managers.apt"
local packages = require "deploy.packages.operations"
local transaction = require "deploy.packages.transaction"

local NOTHING = "every package is needed"

local remove = operation {
  observe = function()
    return { unneeded = facts.apt.unneeded(), status = facts.apt.status(), installed = facts.apt.packages() }
  end,
  plan = function(args, seen)
    local moves = {}
    for name, move in pairs(seen.unneeded) do
      moves[name] = seen.installed[name] and not move.after and move or nil
    end
    return transaction.changes(moves, {
      reason = "nothing needs it any more",
      run = command.apt_get(args, packages.words("autoremove", args.purge and "--purge")),
      expect = merge(manager.expect(args, moves, {}), { unneeded = {} }),
    }),
      NOTHING
  end,
  compare = transaction.compare,
}

return operation {
  summary = "Remove the dependencies that nothing needs any more.",
  example = [[apt.autoremove { purge = true }]],
  args = merge(command.args, {
    purge = { "boolean", default = false, doc = "Also remove their configuration files." },
    lock_timeout = packages.lock_timeout,
  }),
  steps = function(args)
    return packages.removing(manager, step(remove, args), facts.apt.unneeded(), NOTHING)
  end,
}
