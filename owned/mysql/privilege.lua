local grant = require "deploy.databases.mysql_grant"
local logins = require "deploy.databases.logins"
local server = require "deploy.databases.mysql_server"

return logins.removal(server, {
  summary = "One privilege at one level, or the grant option there. It stays if it is the login's.",
  args = {
    account = { "string", required = true },
    database = { "string", required = true },
    table = { "string", required = true },
    privilege = { "string", required = true },
  },
  observe = server.observe_accounts,
  plan = function(args, seen)
    local user, _, account_sql = seen.users[args.account], server.account(server.split(args.account))
    local revoke = user and grant.revoke(merge(args, { account_sql = account_sql }), user, args.privilege)
    if revoke and server.serves_login(args.account, seen) then
      return nil, "the login may need it"
    end
    return revoke
  end,
})
