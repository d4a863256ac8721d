local account = require "operations.mysql._account"
local server = require "deploy.databases.mysql_server"

return operation {
  summary = "Keep a MySQL role, or drop it.",
  details = 'It needs MySQL 8 or later. Give it privileges by `mysql.privileges`, with its name as `user` and "%" as '
    .. "`user_hostname`, and members by `mysql.membership`.",
  example = [[mysql.role { role = "readers" }]],
  subject = "role",
  args = server.args {
    role = { "string", required = true, doc = "Its exact name." },
    present = { "boolean", default = true, doc = "false drops it, and its members lose it." },
  },
  prepare = function(args)
    server.prepare(args)
    args.account, args.account_sql = server.account(args.role, "%")
  end,
  observe = server.observe_accounts,
  owns = account.owns,
  plan = function(args, seen)
    server.check_roles(seen.server)
    local role = seen.users[args.account]
    if role and not role.is_role then
      refuse(("%s is an account, not a role; use mysql.user, or another name"):format(args.account))
    elseif not args.present then
      return role and account.drop(args)
    end
    return not role and account.create_role(args, seen.server) or nil
  end,
}
