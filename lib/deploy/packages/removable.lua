-- Asks the package manager what can go with a package that is no longer declared.
local removable = {}

local MOST_NAMED = 3

--- Names as the manager is given them, each with the installed package that it stands for.
---@alias Targets table<string, string>

---@class RemovalVerdict
---@field names string[] What the manager is to be given.
---@field moves Transaction
---@field maybe string? Why only execution can tell.

---@class Inquiry
---@field manager Manager
---@field seen table
---@field wanted table The facts that have been asked for so far.
---@field dropped Targets Of all packages that the block drops.
---@field earlier Transaction In a plan, what earlier lines will have done, of which a simulation knows nothing.

---@param set table<string, any>
---@return string[]
local function sorted(set)
  local names = {}
  for name in pairs(set) do
    names[#names + 1] = name
  end
  return names
end

--- What dropped packages stand for now. A virtual name takes only a provider that came with it.
---@param manager Manager
---@param records table[]
---@param seen table
---@return Targets
---@return string? foreign A provider that did not.
local function targets(manager, records, seen)
  local found, foreign = {}, nil
  for _, record in ipairs(records) do
    local name, came = record.package, " " .. (record.installed or "") .. " "
    local is_real = seen.installed[name] or came:find(" " .. name .. " ", 1, true)
    for real in pairs(is_real and { [name] = true } or manager.named({ packages = { name }, present = true }, seen)) do
      if seen.installed[real] and (real == name or came:find(" " .. real .. " ", 1, true)) then
        found[seen.world and name or real] = real
      elseif seen.installed[real] then
        foreign = real
      end
    end
  end
  return found, foreign
end

--- The simulation, once it has been seen.
---@param inquiry Inquiry
---@param names table<string, any>
---@param unneeded boolean?
---@param added string[]?
---@return { moves: Transaction?, refusal: string?, earlier: Transaction? }?
local function simulate(inquiry, names, unneeded, added)
  local all = merge(names)
  for name, move in pairs(inquiry.earlier) do
    all[name] = all[name] or not move.after or nil
  end
  local key = ("%s %s %s"):format(unneeded or false, added ~= nil, table.concat(sorted(all), " "))
  inquiry.wanted[key] = facts.server.package_removal(inquiry.manager.name, sorted(all), unneeded or false, added)
  return inquiry.seen[key]
end

--- Why a package must stay, even if no other needs it.
---@param inquiry Inquiry
---@param name string
---@return string?
local function protection(inquiry, name)
  local file, is_held = inquiry.seen.vital[name], inquiry.manager.is_held
  return file and ("has %s, which a later run may need"):format(file)
    or is_held and is_held(name, inquiry.seen) and "is held"
    or nil
end

--- Whether a package that a removal takes is someone else's. apk takes by itself what is not in its world.
---@param inquiry Inquiry
---@param name string
---@param own Targets
---@return boolean
local function is_foreign(inquiry, name, own)
  local seen = inquiry.seen
  if not seen.world then
    return not own[name]
  end
  local others = merge(seen.world)
  for listed in pairs(own) do
    others[listed] = nil
  end
  return inquiry.manager.is_asked_for(name, { world = others, provides = seen.provides })
end

--- Why the simulated removal must not be made, if it takes more than `own`.
---@param inquiry Inquiry
---@param result { moves: Transaction?, refusal: string? }
---@param own Targets
---@return string?
local function obstacle(inquiry, result, own)
  local needing, other = {}, result.refusal and ("%s says: %s"):format(inquiry.manager.name, result.refusal)
  for name, move in pairs(result.moves or {}) do
    local is_removed = not move.after and inquiry.seen.installed[name]
    if move.after and move.before ~= move.after and not inquiry.earlier[name] then
      other = other or ("another package needs it, and would get %s %s in its place"):format(name, move.after)
    elseif is_removed and is_foreign(inquiry, name, own) then
      needing[#needing + 1] = name
    elseif is_removed and protection(inquiry, name) then
      other = ("%s would go with it, and %s"):format(name, protection(inquiry, name))
    end
  end
  local more = #needing > MOST_NAMED and (" and %d more"):format(#needing - MOST_NAMED) or ""
  local names = table.concat(needing, ", ", 1, math.min(#needing, MOST_NAMED))
  return needing[1] and ("%s%s %s it"):format(names, more, needing[2] and "need" or "needs") or other
end

--- The dropped packages that a simulated removal takes.
---@param inquiry Inquiry
---@param moves Transaction
---@return Targets
local function taken(inquiry, moves)
  local found = {}
  for name, real in pairs(inquiry.dropped) do
    found[name] = moves[real] and real
  end
  return found
end

--- `going` with the dependencies that came with a dropped package, that nobody has asked for since, that no line of the
--- script names, and that nothing needs afterwards. It is nil until enough has been seen.
---@param inquiry Inquiry
---@param args table
---@param going Targets
---@return Targets?
local function with_dependencies(inquiry, args, going)
  local seen, came, all = inquiry.seen, {}, merge(going)
  for _, record in ipairs(seen.automatic and args.alike or {}) do
    for name in (record.installed or ""):gmatch("%S+") do
      came[name] = seen.installed[name] and seen.automatic[name] and not protection(inquiry, name) or nil
    end
  end
  for _, name in ipairs(args.declared or {}) do
    came[name] = nil
  end
  if not next(came) then
    return going
  end
  local result = simulate(inquiry, going, true)
  for name, move in pairs(result and result.moves or {}) do
    all[name] = all[name] or came[name] and not move.after and name or nil
  end
  -- One that is as unneeded, but stays, may need some of these.
  if result and obstacle(inquiry, result, all) then
    result = simulate(inquiry, all)
  end
  return result and (obstacle(inquiry, result, all) and going or all)
end

--- Whether what earlier lines install leaves these unneeded. It is nil until enough has been seen.
---@param inquiry Inquiry
---@param going Targets
---@return boolean?
local function is_sure(inquiry, going)
  local added = {}
  for name, move in pairs(inquiry.earlier) do
    added[#added + 1] = move.after and name or nil
  end
  if not (added[1] and inquiry.manager.simulates_both) then
    return not added[1]
  end
  local result = simulate(inquiry, going, false, added)
  return result and not obstacle(inquiry, result, going)
end

--- The simulation of the package with those that follow it, or else of it alone.
---@param inquiry Inquiry
---@param own Targets
---@param following Targets
---@return { moves: Transaction?, refusal: string? }?
local function widest(inquiry, own, following)
  local all = merge(following, own)
  inquiry.earlier = (simulate(inquiry, all) or {}).earlier or {}
  local result = simulate(inquiry, all)
  if result and obstacle(inquiry, result, inquiry.dropped) then
    return simulate(inquiry, own)
  end
  return result
end

--- It gives nothing until enough has been seen, and adds what it needs to `wanted`.
---@param manager Manager
---@param args table
---@param seen table
---@param wanted table
---@return RemovalVerdict?
---@return string? reason Why the package stays.
local function inquire(manager, args, seen, wanted)
  local own, foreign = targets(manager, { args }, seen)
  local dropped = targets(manager, args.alike, seen)
  local inquiry = { manager = manager, seen = seen, wanted = wanted, dropped = dropped, earlier = {} }
  if not next(own) then
    return nil, foreign and ("%s provides it, and the block did not install that"):format(foreign)
  end
  for _, real in pairs(own) do
    if protection(inquiry, real) then
      return nil, "it " .. protection(inquiry, real)
    end
  end
  local result = widest(inquiry, own, (targets(manager, args.following, seen)))
  local reason = result and obstacle(inquiry, result, dropped)
  if reason or not result then
    return nil, reason
  end
  local going = with_dependencies(inquiry, args, taken(inquiry, assert(result.moves)))
  if not going then
    return nil
  end
  local moves, has_provider = {}, false
  for name in pairs(seen.world and result.moves or going) do
    moves[name] = seen.installed[name] and { before = seen.installed[name] }
  end
  for _, record in ipairs(args.alike) do
    has_provider = has_provider
      or not seen.installed[record.package] and next(targets(manager, { record }, seen)) ~= nil
  end
  -- Another line may name a provider, and the engine spares that only if its removal is sure.
  local is_open = not (has_provider or is_sure(inquiry, going))
  return { names = sorted(going), moves = moves, maybe = is_open and "an earlier line's package may need it" or nil }
end

--- The facts for `removable.judge`.
---@param manager Manager
---@param args table
---@param seen table
---@return table
function removable.observe(manager, args, seen)
  local given = { packages = args.packages, present = true }
  local wanted = manager.observe(given, seen)
  wanted.installed, wanted.automatic = manager.facts.packages(), manager.mark and manager.facts.automatic()
  wanted.login = facts.server.login_user()
  wanted.user = seen.login and facts.server.user(seen.login)
  if seen.user ~= nil then
    wanted.vital = facts.server.vital_packages(manager.name, seen.user and seen.user.shell:match("^/.*") or nil)
  end
  if seen.vital then
    inquire(manager, args, seen, wanted)
  end
  return wanted
end

--- What goes with the package; nothing if it is gone; or nil and why it stays.
---@param manager Manager
---@param args table
---@param seen table
---@return RemovalVerdict?
---@return string?
function removable.judge(manager, args, seen)
  return inquire(manager, args, seen, {})
end

return removable
