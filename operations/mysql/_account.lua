-- The changes that `mysql.user` and `mysql.role` make.

local client = require "deploy.tools.mysql"
local differences = require "deploy.databases.differences"
local password = require "operations.mysql._password"
local server = require "deploy.databases.mysql_server"

local account = {}

local LONGEST_IN_MYSQL = 32
local CERTIFICATE = { require_cipher = "CIPHER", require_issuer = "ISSUER", require_subject = "SUBJECT" }
account.LIMITS = {
  max_connections = "MAX_USER_CONNECTIONS",
  max_connections_per_hour = "MAX_CONNECTIONS_PER_HOUR",
  max_queries_per_hour = "MAX_QUERIES_PER_HOUR",
  max_updates_per_hour = "MAX_UPDATES_PER_HOUR",
}

---@type table<string, any>
local NEW = { require = "NONE", locked = false, grants = {}, restrictions = {}, roles = {}, default_roles = {} }
for name in pairs(account.LIMITS) do
  NEW[name] = 0
end

--- Adds what differs of the TLS requirement, which is set as a whole.
---@param args table
---@param user table
---@param before table
---@param after table
---@return string clause
local function requirement(args, user, before, after)
  local parts, differs = {}, false
  for _, name in ipairs(args.require and { "require", "require_cipher", "require_issuer", "require_subject" } or {}) do
    if args[name] ~= user[name] then
      before[name], after[name], differs = user[name] or false, args[name] or false, true
    end
    parts[#parts + 1] = CERTIFICATE[name] and args[name] and CERTIFICATE[name] .. " " .. client.literal(args[name])
  end
  return differs and " REQUIRE " .. (#parts > 0 and table.concat(parts, " AND ") or args.require) or ""
end

--- The `owns` of an account or a role.
---@param args table
---@param seen table
---@return Resource[]
function account.owns(args, seen)
  local list = args.account ~= seen.server.user and server.needed(args, seen) or {}
  list[#list + 1] = args.present and server.account_resource(args, args.account, seen) or nil
  return list
end

---@param args table
---@return Change
function account.drop(args)
  local run = client.own(args.connection, ("DROP USER %s;"):format(args.account_sql))
  return change.delete(server.foreseen(args, { target = args.account, run = run }, facts.mysql.users, function(users)
    users[args.account] = nil
    for _, user in pairs(users) do
      user.roles[args.account], user.default_roles[args.account] = nil, nil
    end
  end))
end

---@param args table
---@param settings table The value of `facts.mysql.server`.
---@return Change
function account.create_role(args, settings)
  local run = client.own(args.connection, ("CREATE ROLE %s;"):format(args.account_sql))
  return change.create(server.foreseen(args, { target = args.account, run = run }, facts.mysql.users, function(users)
    users[args.account] = merge(NEW, { locked = true, is_role = true, plugins = { settings.plugin } })
  end))
end

---@param args table
---@param current table?
---@param settings table The value of `facts.mysql.server`.
---@return Change?
function account.keep(args, current, settings)
  if current and current.is_role then
    refuse(("%s is a role, which nobody can log in as; use mysql.role, or another name"):format(args.account))
  elseif not settings.is_mariadb and utf8.len(args.user) > LONGEST_IN_MYSQL then
    refuse(("MySQL takes no `user` of more than %d characters"):format(LONGEST_IN_MYSQL))
  end
  local user, limits, names = current or NEW, "", { "locked" }
  for name, keyword in pairs(account.LIMITS) do
    names[#names + 1] = name
    limits = limits .. (args[name] and args[name] ~= user[name] and (" %s %d"):format(keyword, args[name]) or "")
  end
  local before, after = differences(names, user, args)
  local new = args.password and password.wanted(args, current, settings)
  local credential = new or not current and password.none(args, settings) or nil
  local clauses = (credential and password.clause(args, credential, current, settings) or "")
    .. requirement(args, user, before, after)
    .. (limits ~= "" and " WITH" .. limits or "")
    .. (after.locked == nil and "" or after.locked and " ACCOUNT LOCK" or " ACCOUNT UNLOCK")
  if clauses == "" then
    return nil
  end
  local sql, edits = ("%s USER %s%s;"):format(current and "ALTER" or "CREATE", args.account_sql, clauses), merge(after)
  if credential then
    edits.password = secret.wrap(credential.hash)
    edits.plugins = not (current and settings.is_mariadb) and { credential.plugin } or nil
  end
  if new then
    before.password = secret.reveal(user.password or "") == "" and "none" or "set"
    after.password = new.hash == "" and "none" or "new"
    if current and edits.plugins and current.plugins[1] ~= new.plugin then
      before.plugin, after.plugin = current.plugins[1], new.plugin
    end
  end
  local run = client.own(args.connection, new and secret.wrap(server.UNLOGGED .. sql) or sql)
  local fields = { target = args.account, before = current and before, after = after, run = run }
  return change[current and "update" or "create"](server.foreseen(args, fields, facts.mysql.users, function(users)
    users[args.account] = users[args.account] or merge(NEW)
    for name, value in pairs(edits) do
      users[args.account][name] = value
    end
    for name in pairs(CERTIFICATE) do
      users[args.account][name] = users[args.account][name] or nil
    end
  end))
end

return account
