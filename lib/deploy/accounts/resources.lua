-- What operations on accounts say in their `owns`.
local accounts = require "deploy.accounts.changes"

local resources = {}

--- A user or a group. Its id tells it from a later one of the same name.
---@param what "user"|"group"
---@param name string
---@param record table|false As the host has it.
---@param id integer? The one that the call gives it.
---@return Resource
function resources.account(what, name, record, id)
  return {
    kind = "server." .. what,
    id = name,
    label = ("the %s %s"):format(what, name),
    exists = record,
    args = { [what] = name, id = id },
    found = record and { id = record.uid or record.gid },
  }
end

--- Whether a removal's account is still the one that the block made. After a kill its id may not be on record.
---@param args table
---@param id any
---@return boolean
function resources.has_same_id(args, id)
  return args.id == nil or id == args.id or id == (args.pending or {}).id
end

--- A group that the call only uses. This keeps it until the last block that has a member of it has ended.
---@param name string
---@return Resource
function resources.needed_group(name)
  return merge(resources.account("group", name, false), { exists = true, implied = true })
end

--- Adds a membership to a list, after its group.
---@param list Resource[]
---@param user string
---@param name string
---@param group table|false As the host has it.
---@return Resource[]
function resources.add_member(list, user, name, group)
  list[#list + 1] = resources.needed_group(name)
  list[#list + 1] = {
    kind = "server.group_member",
    id = name .. ":" .. user,
    label = ("the %s membership of %s"):format(name, user),
    exists = group and accounts.holds(group.members, user),
    args = { group = name, user = user },
  }
  return list
end

return resources
