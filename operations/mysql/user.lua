local account = require "operations.mysql._account"
local password = require "operations.mysql._password"
local server = require "deploy.databases.mysql_server"

--- The arguments with the account's new password for the login.
---@param args table
---@return table
local function with_new_password(args)
  local login = { user = args.user, password = secret.wrap(args.password), is_substitute = not args.mysql_password }
  return merge(args, { mysql_user = login.user, mysql_password = login.password, connection = login })
end

--- The arguments with the login that works. A call that sets its own login's password needs the new one afterwards.
---@param args table
---@param seen table
---@return table
local function logged_in(args, seen)
  return seen.admits_given == false and args.password and with_new_password(args) or args
end

--- Whether the call changes the password that its own login depends on.
---@param args table
---@param seen table
---@return boolean
local function ends_login(args, seen)
  local user = args.account == seen.server.user and seen.users[args.account]
  local keeps_socket = user and table.concat(user.plugins, " "):find("unix_socket")
  return user and args.password and not keeps_socket and password.wanted(args, user, seen.server) ~= nil
end

---@param args table
---@param seen table
---@return table
local function observe(args, seen)
  local admits = args.is_login and args.password and facts.mysql.admits(args.connection)
  if admits and seen.admits_given == nil then
    return { admits_given = admits }
  end
  local wanted = server.observe_accounts(logged_in(args, seen), seen)
  wanted.admits_given = admits or nil
  return wanted
end

local converge = operation {
  observe = observe,
  owns = account.owns,
  plan = function(args, seen)
    local user = seen.users[args.account]
    if not args.present then
      return user and account.drop(args)
    end
    return account.keep(logged_in(args, seen), user, seen.server)
  end,
}

return operation {
  summary = "Keep a MySQL or MariaDB account, with its password, TLS requirement and limits, or drop it.",
  details = "It needs MySQL 8 or MariaDB 10.4, or later. An attribute that is not given is left as it is. The password "
    .. "is hashed on the controller, and an equal one is `skipped`. A call for the user that logs in, or for root, "
    .. "tries `password` if the login fails, so it can change its own. On MariaDB a login by socket is kept, and a "
    .. "password validation plugin refuses a hash unless `strict_password_validation` is off. MySQL does not "
    .. "validate a hash, and keeps a second password that RETAIN CURRENT PASSWORD has left.",
  example = [[mysql.user { user = "app", user_hostname = "10.0.0.%", password = secret.env "DB_PASSWORD" }]],
  subject = "user",
  args = server.args {
    user = {
      "string",
      required = true,
      doc = 'Its exact name. "" is the anonymous account, which can only be dropped.',
    },
    user_hostname = server.user_hostname,
    present = { "boolean", default = true, doc = "false drops it, with its grants." },
    password = {
      "secret",
      doc = '"" lets anyone in. A new account without one lets nobody in, except by `require = "X509"`.',
    },
    hashed = { "boolean", default = false, doc = "`password` is a hash of `mysql_native_password`." },
    plugin = {
      "string",
      choices = { "caching_sha2_password", "mysql_native_password" },
      doc = "What checks `password` on MySQL. By default an account keeps its own, and a new one has the server's.",
    },
    locked = { "boolean", doc = "Whether every login is refused." },
    privileges = { "list", doc = "Privileges to grant on `*.*`, as by `mysql.privileges`." },
    require = { "string", choices = { "NONE", "SSL", "X509" }, doc = "Whether it needs TLS, or also a certificate." },
    require_cipher = { "string", doc = 'With `require = "X509"`, the cipher that it must use.' },
    require_issuer = { "string", doc = "Likewise, its certificate's issuer." },
    require_subject = { "string", doc = "Likewise, its certificate's subject." },
    max_connections = { "integer", doc = "Its most connections at once. For all limits, 0 is none." },
    max_connections_per_hour = { "integer", doc = "Its most logins in an hour." },
    max_queries_per_hour = { "integer", doc = "Its most statements in an hour." },
    max_updates_per_hour = { "integer", doc = "Its most changing statements in an hour." },
  },
  prepare = function(args)
    server.prepare(args)
    args.is_login = args.present and not args.hashed and args.user == (args.mysql_user or "root")
    if args.plugin and not args.password then
      refuse("`plugin` needs `password`, since MySQL cannot convert a hash")
    elseif args.hashed and args.plugin == "caching_sha2_password" then
      refuse("`hashed` is only for mysql_native_password")
    end
    for _, name in ipairs { "require_cipher", "require_issuer", "require_subject" } do
      if args[name] and (args.require ~= "X509" or args[name] == "") then
        refuse(('`%s` needs a value, and `require = "X509"`'):format(name))
      end
    end
    for name in pairs(account.LIMITS) do
      if args[name] and (args[name] < 0 or args[name] >= 1 << 31) then
        refuse(("`%s` must be from 0 to 2147483647"):format(name))
      end
    end
  end,
  observe = observe,
  exists = function(args, seen)
    return seen.users[args.account]
  end,
  owns = "steps",
  steps = function(args, seen)
    if not args.present or not args.privileges then
      return step(converge, args)
    end
    local later = ends_login(args, seen) and with_new_password(args) or logged_in(args, seen)
    return { step(converge, args), server.grant(later, { privileges = args.privileges }) }
  end,
}
