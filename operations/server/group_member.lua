local accounts = require "deploy.accounts.changes"
local resources = require "deploy.accounts.resources"
local tools = require "deploy.accounts.tools"

return operation {
  summary = "Keep one user in a group, or out of it, and leave the other members.",
  details = "It is about the group's list of members, not the user's primary group. "
    .. "After a change, the next command runs in a new login.",
  example = [[server.group_member { group = "adm", user = "nobody" }]],
  subject = "user",
  args = {
    group = { "string", required = true, doc = "The group's name." },
    user = { "string", required = true, doc = "The user's name." },
    present = { "boolean", default = true, doc = "false takes the user out of the group." },
  },
  prepare = function(args)
    accounts.check_name("group", args.group)
    accounts.check_name("user", args.user)
  end,
  observe = function(args)
    return {
      group = facts.server.group(args.group),
      user = args.present and facts.server.user(args.user),
      tools = facts.server.account_tools(),
    }
  end,
  owns = function(args, seen)
    return args.present and resources.add_member({}, args.user, args.group, seen.group)
  end,
  plan = function(args, seen)
    if args.present and not seen.user then
      missing(("the user %s does not exist"):format(args.user))
    elseif not seen.group then
      local why = ("the group %s does not exist"):format(args.group)
      return args.present and missing(why) or nil, why
    elseif accounts.holds(seen.group.members, args.user) == args.present then
      return nil
    end
    return (args.present and change.create or change.delete)(accounts.foreseen({
      target = ("%s in the group %s"):format(args.user, args.group),
      reason = ("%s is %s the group %s"):format(args.user, args.present and "not in" or "in", args.group),
      run = tools(seen.tools).set_member(args.group, args.user, args.present),
      login = true,
      if_undone = args.present and accounts.KEEP_MEMBERSHIP or nil,
    }, { member = { name = args.user, of = { [args.group] = args.present } } }))
  end,
}
