-- Installs or removes the named packages that need it, in one command.
local displaced = require "deploy.packages.displaced"
local resources = require "deploy.packages.resources"
local transaction = require "deploy.packages.transaction"
local unneeded = require "deploy.packages.unneeded"

--- A package that is not as it should be.
---@class Unmet
---@field spec string As the manager is given it.
---@field name string
---@field before any
---@field after any
---@field aside boolean? Putting it right changes no installed version.

---@param args table
---@param unmet Unmet[]
---@return string[]
local function words(args, unmet)
  local specs = {}
  for position, package in ipairs(unmet) do
    specs[position] = package.spec
  end
  return args.manager[args.given.present and "install" or "remove"](args.given, specs)
end

--- The simulation knows the host as it stands, and `installed` as earlier operations will leave it.
---@param unmet Unmet[]
---@param seen table
---@return Transaction
local function foresee(unmet, seen)
  local moves, outcome = {}, seen.outcome or { moves = {} }
  for name, move in pairs(outcome.moves) do
    local before = seen.installed[name]
    if before ~= move.after and not (move.after and is_unknown(before)) then
      moves[name] = { before = before, after = move.after }
    end
  end
  for _, package in ipairs(unmet) do
    if package.aside or not (outcome.virtual or {})[package.name] then
      moves[package.name] = moves[package.name] or { before = package.before, after = package.after }
    end
  end
  return moves
end

---@param args table
---@param unmet Unmet[]
---@return string
local function reason(args, unmet)
  local subject = #unmet == 1 and unmet[1].spec or transaction.count(#unmet)
  return ("%s must be %s"):format(subject, args.given.present and "installed" or "removed")
end

--- For `expect`: the packages that are there only for others' sake. If a name stands for a package of another name,
--- the plan cannot tell that one from a dependency.
---@param moves Transaction
---@param named table<string, any>
---@return fun(automatic: table): table
local function with_dependencies(moves, named)
  local is_known = true
  for name in pairs(named) do
    is_known = is_known and moves[name] ~= nil
  end
  return function(automatic)
    for name, move in pairs(moves) do
      if not (move.before and move.after) then
        automatic[name] = move.after and is_known and not named[name] or nil
      end
    end
    return automatic
  end
end

--- For `expect`: the other calls' simulations. Unless it displaces a package, only those that name a kept one differ.
---@param moves Transaction
---@param named table<string, any>
---@param kept table<string, any>
---@return { update: function, about: string[]? }
local function outcomes_after(moves, named, kept)
  local function update(outcome)
    return displaced.note(transaction.spared(kept)(outcome), moves, named)
  end
  local about = {}
  for name in pairs(kept) do
    about[#about + 1] = name
  end
  return { update = update, about = not displaced.note({}, moves, named).displaced and about or nil }
end

---@param args table
---@param seen table
---@return table
local function observe(args, seen)
  local manager = args.manager
  local observed = manager.observe(args.given, seen)
  observed.installed = manager.facts.packages()
  local unmet = seen.installed and manager.unmet(args.given, seen)
  observed.outcome = unmet and #unmet > 0 and manager.facts.outcome(words(args, unmet))
  return observed
end

local install = operation {
  observe = observe,
  owns = function(args, seen)
    return args.given.present and resources.named(args.manager, args.given.packages, seen)
  end,
  plan = function(args, seen)
    local manager = args.manager
    local unmet = assert(manager.unmet(args.given, seen))
    if #unmet == 0 then
      return nil, args.given.present and "already installed" or "not installed"
    elseif seen.outcome and seen.outcome.refusal then
      missing(seen.outcome.refusal)
    end
    local moves = foresee(unmet, seen)
    local expect = manager.expect(args.given, moves, unmet)
    expect[manager.facts.upgrades] = transaction.settled(moves)
    expect[facts.server.package_removal] = transaction.noted(moves)
    local named = transaction.with_unmet({}, unmet)
    local kept = args.given.present and named or {}
    expect[manager.facts.outcome] = outcomes_after(moves, named, kept)
    if manager.mark then
      expect[manager.facts.automatic] = with_dependencies(moves, named)
    end
    local command, verify = manager.command(args.given, words(args, unmet), seen)
    return transaction.changes(moves, {
      reason = reason(args, unmet),
      run = command,
      verify = verify,
      expect = expect,
      stale = transaction.stale(manager, not args.given.present),
      if_undone = displaced.advice(kept, seen.outcome),
      recheck = args.given.present and displaced.recheck(manager, named) or nil,
    })
  end,
  compare = function(args, before, after)
    local moves, still = transaction.between(before.installed, after.installed), {}
    for _, package in ipairs(args.manager.unmet(args.given, after)) do
      still[package.name] = true
    end
    for _, package in ipairs(args.manager.unmet(args.given, before)) do
      if package.aside and not still[package.name] then
        moves[package.name] = moves[package.name] or { before = package.before, after = package.after }
      end
    end
    return transaction.changes(moves)
  end,
}

---@param manager Manager
---@param args table
---@return Step
return function(manager, args)
  local own = { manager = manager, given = args }
  if args.present or not (manager.removes_unneeded and manager.removes_unneeded(args)) then
    return step(install, own)
  end
  return unneeded {
    manager = manager,
    removal = step(install, own),
    reason = "not installed",
    observe = function(seen)
      return observe(own, seen)
    end,
    moves = function(seen)
      local moves = merge(seen.outcome and seen.outcome.moves or {})
      for _, package in ipairs(seen.outcome and manager.unmet(args, seen) or {}) do
        moves[package.name] = nil
      end
      return moves
    end,
  }
end
