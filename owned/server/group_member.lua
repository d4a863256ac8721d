local accounts = require "deploy.accounts.changes"
local login = require "deploy.accounts.login"

return operation {
  summary = "A user's place in a group. It stays if the login may need it.",
  args = { group = { "string", required = true }, user = { "string", required = true } },
  observe = function(args, seen)
    return merge(login.observe_member(args.user, seen), { group = facts.server.group(args.group) })
  end,
  steps = function(args, seen)
    if not (seen.group and accounts.holds(seen.group.members, args.user)) then
      return nil
    end
    local why = login.why_member_stays(seen.group, seen)
    return not why and step("server.group_member", { group = args.group, user = args.user, present = false }) or nil,
      why
  end,
}
