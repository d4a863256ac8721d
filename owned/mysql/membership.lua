local logins = require "deploy.databases.logins"
local server = require "deploy.databases.mysql_server"

return logins.removal(server, {
  summary = "An account's membership of a role. It stays if it is the login's.",
  args = { account = { "string", required = true }, role = { "string", required = true } },
  observe = server.observe_accounts,
  steps = function(args, seen)
    local user, name, from = seen.users[args.account], server.split(args.account)
    if not user or not user.roles[server.account(args.role, "%")] then
      return nil
    elseif server.serves_login(args.account, seen) then
      return nil, "the login may need it"
    end
    local own = { user = name, user_hostname = from, role = args.role, present = false }
    return step("mysql.membership", merge(args.login_arguments, own))
  end,
})
