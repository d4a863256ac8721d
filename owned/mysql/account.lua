local logins = require "deploy.databases.logins"
local server = require "deploy.databases.mysql_server"

return logins.removal(server, {
  summary = "An account or a role. It stays if the login, a member or a stored program needs it.",
  args = { account = { "string", required = true } },
  observe = function(args, seen)
    local observed = server.observe_accounts(args, seen)
    observed.definers = observed.users and facts.mysql.definers(args.connection)
    return observed
  end,
  steps = function(args, seen)
    if not seen.users[args.account] then
      return nil
    elseif server.serves_login(args.account, seen) then
      return nil, "the login needs it"
    elseif seen.definers[args.account] then
      return nil, "a view, routine, trigger or event runs as it"
    end
    for name, user in pairs(seen.users) do
      if user.roles[args.account] then
        return nil, name .. " has it as a role"
      end
    end
    local name, from = server.split(args.account)
    return step("mysql.user", merge(args.login_arguments, { user = name, user_hostname = from, present = false }))
  end,
})
