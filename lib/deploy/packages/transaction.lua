-- What a package manager is about to do, or did, as changes.
local transaction = {}

--- By package name. An absent `before` is an installation, and an absent `after` a removal.
---@alias Transaction table<string, { before: any, after: any }>

--- One change a package. The first also gets `fields`, since one command serves them all.
---@param moves Transaction
---@param fields table?
---@return Change[]
function transaction.changes(moves, fields)
  local changes = {}
  for name, move in pairs(moves) do
    local shown = #changes == 0 and fields or {}
    shown.target, shown.before, shown.after = name, move.before, move.after
    changes[#changes + 1] = change[not move.before and "create" or not move.after and "delete" or "update"](shown)
  end
  return changes
end

--- What happened between two readings of the installed versions.
---@param before table<string, string>
---@param after table<string, string>
---@return Transaction
function transaction.between(before, after)
  local moves = {}
  for _, versions in ipairs { before, after } do
    for name in pairs(versions) do
      moves[name] = before[name] ~= after[name] and { before = before[name], after = after[name] } or nil
    end
  end
  return moves
end

--- An operation's `compare`. A package that was only installed anew leaves the planned changes to be reported.
---@param _ table
---@param before table
---@param after table
---@return Change[]?
function transaction.compare(_, before, after)
  local moves = transaction.between(before.installed, after.installed)
  return next(moves) and transaction.changes(moves) or nil
end

--- The moves, and one for each wanted name that they lack, so that a virtual one counts as installed too.
---@param moves Transaction
---@param unmet Unmet[]
---@return Transaction
function transaction.with_unmet(moves, unmet)
  local all = {}
  for _, package in ipairs(unmet) do
    all[package.name] = package
  end
  for name, move in pairs(moves) do
    all[name] = move
  end
  return all
end

--- For `expect`: the installed versions afterwards.
---@param moves Transaction
---@return fun(versions: table): table
function transaction.applied(moves)
  return function(versions)
    for name, move in pairs(moves) do
      versions[name] = move.after
    end
    return versions
  end
end

--- For `expect`: the upgrades that are still pending afterwards.
---@param moves Transaction
---@return fun(pending: Transaction): Transaction
function transaction.settled(moves)
  return function(pending)
    for name in pairs(moves) do
      pending[name] = nil
    end
    return pending
  end
end

--- For `expect`: a simulation that removes one of these packages may have taken it for unneeded, and says nothing.
---@param kept table<string, any>
---@return fun(outcome: table): table
function transaction.spared(kept)
  return function(outcome)
    for name in pairs(kept) do
      if outcome.moves[name] and not outcome.moves[name].after then
        return { moves = {} }
      end
    end
    return outcome
  end
end

--- For `expect`: a simulated removal knows the host as it stands, so it lists these moves as `earlier`.
---@param moves Transaction
---@return fun(removal: table): table
function transaction.noted(moves)
  return function(removal)
    removal.earlier = removal.earlier or {}
    for name, move in pairs(moves) do
      local is_back = removal.earlier[name] and not (move.after or removal.earlier[name].before)
      removal.earlier[name] = not is_back and { before = move.before, after = move.after } or nil
    end
    return removal
  end
end

--- For `stale`.
---@param manager Manager
---@param may_orphan boolean It may leave packages that nothing needs.
---@return table
function transaction.stale(manager, may_orphan)
  return { everything, may_orphan and manager.unneeded and manager.unneeded() or nil }
end

--- For the `changed_if` of a change that moves no package.
---@param args table The call's.
---@return function?
function transaction.uncounted(args)
  return args.changed_by == "packages" and function()
    return false
  end or nil
end

---@param number integer
---@return string
function transaction.count(number)
  return number == 1 and "1 package" or number .. " packages"
end

return transaction
