-- What the MySQL and MariaDB operations share: the login arguments, what they own, and what a change
-- does to the facts.

local client = require "deploy.tools.mysql"
local logins = require "deploy.databases.logins"
local sql = require "deploy.databases.operations"

local server = { PREFIX = "mysql_", PASSWORD_VARIABLE = "MYSQL_PWD" }

local LONGEST_NAME = { user = 128, role = 32, user_hostname = 255, database = 64, table = 64 }

--- Keeps the statements that follow out of the general log, if the login may do that.
server.UNLOGGED = [[
SELECT IF(count(*), 'SET sql_log_off = 1', 'DO 0') INTO @deploy_quiet FROM information_schema.user_privileges
  WHERE privilege_type = 'SUPER' AND BINARY REPLACE(grantee, CHAR(39), '') = CURRENT_USER();
PREPARE deploy_quiet FROM @deploy_quiet;
EXECUTE deploy_quiet;
]]

---@type Argument
server.user_hostname = { "string", default = "localhost", doc = "Where the user connects from; `%` is anywhere." }

---@param own table<string, Argument>
---@return table<string, Argument>
function server.args(own)
  return merge({
    mysql_user = { "string", doc = "The user to log in as. By default the acting user, or as `~/.my.cnf` says." },
    mysql_password = { "secret", doc = "Its password. With one, `~/.my.cnf` is not read." },
    mysql_host = { "string", doc = "The server's address, as the host sees it." },
    mysql_socket = { "string", doc = "The server's socket, in place of `mysql_host` and `mysql_port`." },
    mysql_port = {
      "integer|string",
      doc = "The server's port. With one, the login is by TCP, and never by the socket.",
    },
  }, own)
end

--- An account as `facts.mysql.users` names it, and as SQL does.
---@param name string
---@param from string
---@return string
---@return string
function server.account(name, from)
  return name .. "@" .. from, client.name(name) .. "@" .. client.name(from)
end

--- The name and the host in `user@host`. Only the name can hold an @.
---@param account string
---@return string
---@return string
function server.split(account)
  return account:match("^(.*)@(.*)$")
end

---@param settings table The value of `facts.mysql.server`.
function server.check_roles(settings)
  if settings.is_mariadb then
    refuse("roles are managed only on MySQL; on MariaDB, use mysql.sql")
  end
end

--- Checks the arguments that hold names, and adds `connection` and, with a user, `account` and `account_sql`.
---@param args table
function server.prepare(args)
  sql.check_login(args, "mysql_")
  if args.mysql_socket and (args.mysql_host or args.mysql_port) then
    refuse("`mysql_socket` cannot go with `mysql_host` or `mysql_port`")
  end
  for key, longest in pairs(LONGEST_NAME) do
    local name = args[key]
    local length = name and (utf8.len(name) or 0)
    -- The anonymous account may lose what it has. To give it anything is more likely a variable without a value.
    local is_anonymous = key == "user" and name == "" and args.present == false
    if name and not is_anonymous and (length == 0 or length > longest or name:find(" $")) then
      refuse(("`%s` must be 1 to %d characters of UTF-8, and not end in a space"):format(key, longest))
    end
  end
  if args.user then
    args.account, args.account_sql = server.account(args.user, args.user_hostname:lower())
  end
  args.connection = {
    user = args.mysql_user,
    password = args.mysql_password and secret.wrap(args.mysql_password),
    host = args.mysql_host,
    port = args.mysql_port,
    socket = args.mysql_socket,
  }
  logins.note(server.PREFIX, args.connection)
end

---@param login MysqlLogin
---@return Fact
function server.admits(login)
  return facts.mysql.admits(login)
end

--- For `owns`. The label tells it from all else on the server.
---@param args table
---@param kind string
---@param label string
---@param exists any
---@param own table? The arguments of its removal.
---@return Resource
function server.resource(args, kind, label, exists, own)
  return logins.resource(
    "mysql " .. client.address(args.connection),
    args.connection,
    { kind = kind, label = label, exists = exists, args = own }
  )
end

--- An account or a role.
---@param args table
---@param account string
---@param seen table
---@return Resource
function server.account_resource(args, account, seen)
  return server.resource(args, "mysql.account", "the account " .. account, seen.users[account], { account = account })
end

--- Those of the accounts that exist, and the login's, as what a call cannot do without.
---@param args table
---@param seen table
---@param ... string
---@return Resource[]
function server.needed(args, seen, ...)
  local list, is_listed = {}, {}
  for _, account in ipairs { seen.server.user, ... } do
    if seen.users[account] and not is_listed[account] then
      list[#list + 1], is_listed[account] =
        merge(server.account_resource(args, account, seen), { implied = true }), true
    end
  end
  return list
end

--- Whether the login is this account, or has it as a role.
---@param account string
---@param seen table
---@return boolean
function server.serves_login(account, seen)
  local own = seen.users[seen.server.user]
  return account == seen.server.user or own ~= nil and own.roles[account] == true
end

--- For `observe`: the accounts and the server's settings.
---@param args table
---@param seen table
---@return table
function server.observe_accounts(args, seen)
  local login = args.connection
  return server.observe(args, seen, { users = facts.mysql.users(login), server = facts.mysql.server(login) })
end

--- For `observe`: the `wanted` facts, once the login is known to work.
---@param args table
---@param seen table
---@param wanted table
---@return table
function server.observe(args, seen, wanted)
  local login = args.connection
  local admits = (login.user or login.password) and server.admits(login)
  return sql.once_admitted(seen, admits, facts.mysql.query("SELECT 1", "information_schema", login), wanted)
end

--- The arguments with the names of the database and the table as the server keeps them.
---@param args table
---@param ignores_case boolean
---@return table
function server.as_stored(args, ignores_case)
  return ignores_case and merge(args, { database = args.database:lower(), table = args.table and args.table:lower() })
    or args
end

---@type Argument
server.unless =
  { "secret", doc = "Skip if this query gives a row other than 0 or NULL. It runs read-only, in a plan too." }

---@param rows string[]? Those of `unless`.
---@return boolean
function server.affirms(rows)
  return sql.affirms(rows, { ["0"] = true, NULL = true })
end

--- A step that does `mysql.privileges` for the same user and login.
---@param args table
---@param own table
---@return Step
function server.grant(args, own)
  for key in pairs(server.args { user = { "string" }, user_hostname = server.user_hostname }) do
    own[key] = args[key]
  end
  return step("mysql.privileges", own)
end

--- Adds `expect` and `stale` to a change. They hold for every login to the same server.
---@param args table
---@param fields Change
---@param family function `facts.mysql.users` or `facts.mysql.databases`.
---@param edit fun(value: table)
---@return Change
function server.foreseen(args, fields, family, edit)
  fields.stale, fields.expect = { facts.mysql.query }, fields.expect or {}
  fields.expect[facts.mysql.admits] = sql.unforeseen
  fields.expect[family] = function(value, login)
    if client.same_server(login, args.connection) then
      edit(value)
    end
    return value
  end
  return fields
end

return server
