local accounts = require "deploy.accounts.changes"
local conditions = require "deploy.accounts.conditions"
local resources = require "deploy.accounts.resources"
local tools = require "deploy.accounts.tools"

---@param args table
---@param seen table
---@return Change
local function create(args, seen)
  local group = { name = args.group, gid = args.gid or unknown(), members = json.list {} }
  return change.create(accounts.foreseen({
    target = "group " .. args.group,
    after = { gid = group.gid },
    run = tools(seen.tools).add_group(args.group, args.gid, args.system, seen.holder and true),
    expect = { group = group },
    precondition = conditions.free_ids(nil, not seen.holder and args.gid or nil),
    postcondition = conditions.group(group),
  }, { group = { name = args.group, becomes = group } }))
end

---@param args table
---@param seen table
---@return Change
local function renumber(args, seen)
  local old = seen.group
  return change.update(accounts.foreseen({
    target = "group " .. args.group,
    before = { gid = old.gid },
    after = { gid = args.gid },
    maybe = is_unknown(old.gid) and "the new group may get that id anyway",
    run = tools(seen.tools).renumber_group(old, args.gid),
    login = true,
  }, {
    group = { name = args.group, becomes = merge(old, { gid = args.gid }) },
    moved_gid = { from = old.gid, to = args.gid },
  }))
end

---@param args table
---@param seen table
---@return Change
local function remove(args, seen)
  local user = seen.primary and seen.primary.users[1]
  if user then
    refuse(("%s is the primary group of %s; remove that user or give it another first"):format(args.group, user))
  end
  return change.delete(accounts.foreseen({
    target = "group " .. args.group,
    before = { gid = seen.group.gid, members = #seen.group.members > 0 and seen.group.members or nil },
    run = tools(seen.tools).remove_group(args.group),
    login = #seen.group.members > 0,
  }, { group = { name = args.group, becomes = false } }))
end

return operation {
  summary = "Keep a local group present or absent.",
  details = "Users whose primary group it is follow a new `gid`. Files do so where an operation names their `group`.",
  example = [[server.group { group = "app", system = true }]],
  subject = "group",
  args = {
    group = { "string", required = true, doc = "The group's name." },
    present = { "boolean", default = true, doc = "false removes the group." },
    system = { "boolean", default = false, doc = "Give a new group an id from the system range." },
    gid = { "integer", doc = "Its id. Without one, the host picks it for a new group." },
    unique = { "boolean", default = true, doc = "false lets `gid` be another group's too." },
  },
  prepare = function(args)
    accounts.check_name("group", args.group)
    accounts.check_id("gid", args.gid)
  end,
  observe = function(args)
    return {
      group = facts.server.group(args.group),
      tools = facts.server.account_tools(),
      holder = args.present and args.gid and facts.server.group(args.gid),
      primary = not args.present and facts.server.primary_members(args.group),
    }
  end,
  read_ahead = accounts.files,
  exists = function(_, seen)
    return seen.group
  end,
  owns = function(args, seen)
    return args.present and resources.account("group", args.group, seen.group, args.gid)
  end,
  plan = function(args, seen)
    if not args.present then
      return seen.group and remove(args, seen) or nil, "it does not exist"
    elseif seen.group and (args.gid or seen.group.gid) == seen.group.gid then
      return nil
    elseif seen.holder and args.unique ~= false then
      refuse(("gid %d belongs to the group %s"):format(args.gid, seen.holder.name))
    end
    return (seen.group and renumber or create)(args, seen)
  end,
}
