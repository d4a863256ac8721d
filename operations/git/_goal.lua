-- Where a working tree's head should be, and whether going there would lose anything.
local goal = {}

---@class GitGoal
---@field commit string
---@field branch string? Without one, the head is detached.
---@field tag string?

--- Whether the arguments are met without asking the remote.
---@param args table
---@param checkout table|false
---@return boolean
function goal.is_settled(args, checkout)
  if not checkout or not checkout.commit then
    return false
  elseif args.commit then
    return checkout.commit:sub(1, #args.commit) == args.commit
  end
  local is_there = not args.branch or args.branch == checkout.branch
  for _, tag in ipairs(checkout.tags) do
    is_there = is_there or tag == args.branch
  end
  return is_there and not args.pull
end

---@param args table
---@param checkout table|false
---@param remote table
---@return GitGoal
local function offered(args, checkout, remote)
  local name = args.branch or checkout and checkout.branch or remote.default
  if remote.branches[name] then
    return { commit = remote.branches[name], branch = name }
  elseif remote.tags[name] then
    return { commit = remote.tags[name], tag = name }
  elseif regex.test("^[0-9a-f]{4,}$", args.revision or "") then
    local is_there = checkout and (checkout.commit or ""):sub(1, #name) == name
    return is_there and { commit = assert(checkout).commit, branch = assert(checkout).branch } or { commit = name }
  end
  return missing(("%s has no %s"):format(args.url, name and "branch or tag " .. name or "default branch"))
end

--- Where the head must go, or nil if it can stay.
---@param args table
---@param checkout table|false
---@param remote table?
---@return GitGoal?
function goal.find(args, checkout, remote)
  local must_reset = args.force and checkout and #checkout.modified > 0
  if goal.is_settled(args, checkout) then
    return must_reset and { commit = assert(checkout).commit, branch = assert(checkout).branch } or nil
  end
  local wanted = args.commit and { commit = args.commit } or offered(args, checkout, assert(remote))
  if not checkout or checkout.branch ~= wanted.branch or must_reset then
    return wanted
  end
  local is_ahead = not args.force and checkout.fetched == wanted.commit and checkout.behind == 0 and checkout.own > 0
  return checkout.commit ~= wanted.commit and not is_ahead and wanted or nil
end

--- Refuses a move that would lose local work. Gives the reason if only execution can tell.
---@param args table
---@param checkout table
---@param wanted GitGoal
---@return string?
function goal.check(args, checkout, wanted)
  local advice = "; set `force = true` to discard them"
  if args.force then
    return nil
  elseif #checkout.modified > 0 then
    refuse(("%s has local changes, as in %s%s"):format(args.dest, checkout.modified[1], advice))
  elseif checkout.own > 0 and not checkout.branch then
    refuse(args.dest .. " has commits on no branch" .. advice)
  elseif checkout.own > 0 and checkout.branch == wanted.branch then
    if checkout.fetched == wanted.commit and not args.rebase then
      refuse(("%s has local commits, and has diverged; set `rebase = true` to keep them%s"):format(args.dest, advice))
    end
    return "it has local commits, which may not fit the new ones"
  end
end

return goal
