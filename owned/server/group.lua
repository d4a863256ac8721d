local resources = require "deploy.accounts.resources"

return operation {
  summary = "A group. It stays if it has members, is a user's primary group, or has another id by now.",
  args = { group = { "string", required = true }, id = { "integer" }, pending = { "table" } },
  after = { "server.user", "server.group_member" },
  observe = function(args)
    return { group = facts.server.group(args.group), primary = facts.server.primary_members(args.group) }
  end,
  steps = function(args, seen)
    if not (seen.group and seen.primary) then
      return nil
    elseif not resources.has_same_id(args, seen.group.gid) then
      return nil, "it has another id now, so someone else may have made it"
    elseif seen.primary.users[1] then
      return nil, "it is the primary group of " .. table.concat(seen.primary.users, ", ")
    elseif seen.group.members[1] then
      return nil, "it still has members: " .. table.concat(seen.group.members, ", ")
    end
    return step("server.group", { group = args.group, present = false })
  end,
}
