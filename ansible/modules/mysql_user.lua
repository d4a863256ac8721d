local databases = require "ansible.modules._databases"
local grants = require "ansible.modules._mysql_grants"
local mysql = require "ansible.modules._mysql"
local values = require "ansible.values"

local LIMITS = {
  MAX_USER_CONNECTIONS = "max_connections",
  MAX_CONNECTIONS_PER_HOUR = "max_connections_per_hour",
  MAX_QUERIES_PER_HOUR = "max_queries_per_hour",
  MAX_UPDATES_PER_HOUR = "max_updates_per_hour",
}

--- Without `tls_requires`, an account loses the requirement that it has.
---@param given Data?
---@param task AnsibleTask
---@return table
local function requirement(given, task)
  local own = { require = "NONE" }
  if given and given.kind ~= "map" then
    task:fail("`tls_requires` must be a mapping")
  end
  for _, key in ipairs(given and given:keys() or {}) do
    local word = key:upper()
    if word == "CIPHER" or word == "ISSUER" or word == "SUBJECT" then
      own["require_" .. key:lower()] = values.text(assert(given and given:get(key)))
    elseif word ~= "SSL" and word ~= "X509" then
      task:unsupported(("`%s` in `tls_requires`"):format(key))
    end
    own.require = (word ~= "SSL" or own.require == "X509") and "X509" or "SSL"
  end
  return own
end

--- The arguments of `mysql.user` for an account that is to exist.
---@param args table
---@param task AnsibleTask
---@return table
local function settings(args, task)
  local own, has_password = requirement(args.tls_requires, task), databases.filled(args.password) ~= nil
  own.password, own.hashed, own.locked = databases.password(args.password), args.encrypted and has_password, args.locked
  own._create_only = args.password and (args.update_password == "on_create" or not has_password) and { "password" }
    or nil
  for key, value in pairs(args.resource_limits or {}) do
    own[LIMITS[key] or task:unsupported(("`%s` in `resource_limits`"):format(key))] = math.tointeger(tonumber(value))
      or task:fail(("`%s` must be a whole number"):format(key))
  end
  return own
end

--- The hosts of the accounts that the task is about.
---@param args table
---@param login MysqlLogin
---@param task AnsibleTask
---@return string[]
local function hosts_of(args, login, task)
  if not args.host_all then
    return { args.host }
  end
  local hosts = {}
  for account in pairs(task:get(facts.mysql.users(login))) do
    local name, from = account:match("^(.*)@(.*)$")
    hosts[#hosts + 1] = name == args.name and from or nil
  end
  if not hosts[1] and args.state == "present" then
    task:fail(("%s has no account, and `host_all` cannot create one"):format(args.name))
  end
  return hosts
end

--- The levels to set. What root has in a database stays unless `priv` names it.
---@param account string
---@param args table
---@param login MysqlLogin
---@param task AnsibleTask
---@return table<string, MysqlLevel>
local function levels_of(account, args, login, task)
  if args.state == "absent" or not args.priv then
    return {}
  end
  local levels = grants.parse(args.priv, task)
  if args.append_privs or args.subtract_privs then
    return levels
  end
  local user = args.name ~= "root" and task:get(facts.mysql.users(login))[account]
  return grants.with_unnamed(levels, user and user.grants or {})
end

---@param levels table<string, MysqlLevel>
---@param account table
---@param args table
---@param login MysqlLogin
---@param task AnsibleTask
local function grant(levels, account, args, login, task)
  for _, level in pairs(levels) do
    local own = grants.arguments(level, args)
    if own then
      mysql.call("privileges", merge(own, account), login, task)
    end
  end
end

return ansible.module {
  summary = "Keep a MySQL or MariaDB account, with its password and privileges, or drop it.",
  collection = "community.mysql",
  differences = {
    mysql.SOCKET,
    'A new account without `password` lets nobody in. With `password: ""` it lets anyone in.',
    "On MariaDB, a new password leaves an account its login by socket. On MySQL it leaves the account its plugin.",
    "Grants on columns and routines are never revoked.",
    "`ALL` is compared by what it stands for, so a second run changes nothing.",
    "The result has only `user`.",
  },
  args = mysql.args {
    name = { "str", required = true, aliases = { "user" } },
    host = { "str", default = "localhost" },
    host_all = { "bool", default = false },
    state = { "str", default = "present", choices = { "present", "absent" } },
    password = { "secret" },
    encrypted = { "bool", default = false },
    update_password = { "str", default = "always", choices = { "always", "on_create" } },
    priv = { "raw" },
    append_privs = { "bool", default = false },
    subtract_privs = { "bool", default = false },
    -- It is only about privileges on columns, which are refused.
    column_case_sensitive = { "bool" },
    tls_requires = { "data" },
    resource_limits = { "dict" },
    locked = { "bool" },
  },
  run = function(args, task)
    if args.append_privs and args.subtract_privs then
      task:fail("`append_privs` cannot go with `subtract_privs`")
    end
    local own = args.state == "present" and settings(args, task) or { present = false }
    local login = mysql.login(args, task)
    for _, from in ipairs(hosts_of(args, login, task)) do
      local account, key = { user = args.name, user_hostname = from }, args.name .. "@" .. from:lower()
      local levels = levels_of(key, args, login, task)
      -- A new password may end the login that the grants need.
      local is_login = next(levels) and own.password and args.name == (login.user or "root")
      local grants_first = is_login and task:get(facts.mysql.users(login))[key]
      grant(grants_first and levels or {}, account, args, login, task)
      mysql.call("user", merge(own, account), login, task)
      grant(grants_first and {} or levels, account, args, login, task)
    end
    return { user = args.name }
  end,
}
