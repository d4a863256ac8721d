local client = require "deploy.tools.mysql"

-- Only MariaDB runs what is in `/*M! */`, and only MySQL what is in `/*!80000 */`. MySQL's columns get the names that
-- MariaDB stores.
local QUERY = [[
/*M! SELECT JSON_ARRAY('user', user, host, CONVERT(priv USING utf8mb4)) FROM mysql.global_priv */
/*!80000 SELECT JSON_ARRAY('user', user, host, JSON_OBJECT(
  'plugin', plugin, 'authentication_base64', TO_BASE64(authentication_string),
  'ssl_type', FIND_IN_SET(ssl_type, 'ANY,X509,SPECIFIED'),
  'ssl_cipher', CONVERT(ssl_cipher USING utf8mb4), 'x509_issuer', CONVERT(x509_issuer USING utf8mb4),
  'x509_subject', CONVERT(x509_subject USING utf8mb4), 'max_user_connections', max_user_connections,
  'max_questions', max_questions, 'max_updates', max_updates, 'max_connections', max_connections,
  'account_locked', account_locked = 'Y', 'expired', password_expired = 'Y', 'attributes', user_attributes
)) FROM mysql.user */;
SELECT JSON_ARRAY('grant', grantee, privilege_type, is_grantable, '*', '*') FROM information_schema.user_privileges;
SELECT JSON_ARRAY('grant', grantee, privilege_type, is_grantable, table_schema, '*')
  FROM information_schema.schema_privileges;
SELECT JSON_ARRAY('grant', grantee, privilege_type, is_grantable, table_schema, table_name)
  FROM information_schema.table_privileges
/*!80000 UNION ALL SELECT JSON_ARRAY('roles', CONCAT('''', to_user, '''@''', to_host, ''''), from_user, from_host)
  FROM mysql.role_edges
UNION ALL SELECT JSON_ARRAY('default_roles', CONCAT('''', user, '''@''', host, ''''), default_role_user,
  default_role_host) FROM mysql.default_roles */;
]]

local SSL_TYPES = { "SSL", "X509", "X509" }

---@param text string?
---@return string?
local function filled(text)
  return text ~= "" and text or nil
end

--- The privileges on `*.*` that are revoked in a database, by database.
---@param stored table
---@return table<string, table<string, true>>
local function restrictions(stored)
  local found = {}
  for _, restriction in ipairs(stored.attributes and stored.attributes.Restrictions or {}) do
    found[restriction.Database] = {}
    for _, name in ipairs(restriction.Privileges) do
      found[restriction.Database][name == "GRANT" and "GRANT OPTION" or name] = true
    end
  end
  return found
end

---@param stored table A row's `priv`.
---@return table
local function account(stored)
  local user = {
    require = SSL_TYPES[stored.ssl_type] or "NONE",
    require_cipher = filled(stored.ssl_cipher),
    require_issuer = filled(stored.x509_issuer),
    require_subject = filled(stored.x509_subject),
    max_connections = stored.max_user_connections or 0,
    max_queries_per_hour = stored.max_questions or 0,
    max_updates_per_hour = stored.max_updates or 0,
    max_connections_per_hour = stored.max_connections or 0,
    locked = stored.account_locked == true,
    plugins = {},
    grants = {},
    restrictions = restrictions(stored),
    roles = {},
    default_roles = {},
  }
  -- An empty alternative stands for the method that is stored at the top.
  for index, alternative in ipairs(stored.auth_or or { {} }) do
    local method = alternative.plugin and alternative or stored
    user.plugins[index] = filled(method.plugin) or "mysql_native_password"
    if user.plugins[index] == "mysql_native_password" and not user.password then
      user.password = secret.wrap(method.authentication_string or "")
    end
  end
  if stored.authentication_base64 then
    user.password = secret.wrap(assert(base64.decode((stored.authentication_base64:gsub("\n", "")))))
    -- To MySQL a role is an account in the state in which CREATE ROLE leaves it.
    user.is_role = user.locked and stored.expired and stored.authentication_base64 == "" or nil
  end
  return user
end

--- Adds a row of information_schema. After a bare GRANT or REVOKE of GRANT OPTION, MySQL holds a dynamic privilege
--- several times until it restarts, and a REVOKE takes away only one of them.
---@param user table
---@param row string[]
---@param counts table<string, integer>
local function add_grant(user, row, counts)
  local name, level = row[3], row[4] == "YES" and "grantable" or "granted"
  if name == "USAGE" and level == "granted" then
    return
  end
  name = name == "USAGE" and "GRANT OPTION" or name
  user.grants[row[5]] = user.grants[row[5]] or {}
  local held = user.grants[row[5]][row[6]] or {}
  if held[name] then
    local key = row[2] .. name
    counts[key] = (counts[key] or 0) + 1
    user.duplicates = math.max(user.duplicates or 0, counts[key])
  end
  user.grants[row[5]][row[6]], held[name] = held, held[name] == "grantable" and "grantable" or level
end

return fact {
  summary = "MySQL or MariaDB accounts by `user@host`: `plugins`, the `password` hash as a secret, the `require`, "
    .. "`max_` and `locked` arguments of `mysql.user`, and `grants`: by database, table and privilege, `granted` or "
    .. "`grantable`.",
  details = "It needs MySQL 8 or MariaDB 10.4, or later. On MySQL it lists roles too, with `is_role`, and fills three "
    .. "sets: `roles` and `default_roles` by `role@host`, and the partial revokes in `restrictions`, by database.",
  args = { client.login_argument },
  success_codes = {},
  command = function(login)
    return client.own(login, QUERY)
  end,
  parse = function(out)
    local is_old = out.stderr:find("mysql.global_priv' doesn't exist", 1, true)
    local users, grantees, counts = {}, {}, {}
    for _, line in ipairs(is_old and {} or client.rows(out)) do
      local row = json.decode(line)
      local grantee = grantees[row[2]]
      if row[1] == "user" then
        local stored = type(row[4]) == "string" and json.decode(row[4]) or row[4]
        local user = not stored.is_role and account(stored) or nil
        users[row[2] .. "@" .. row[3]], grantees[("'%s'@'%s'"):format(row[2], row[3])] = user, user
      elseif grantee and row[1] ~= "grant" then
        grantee[row[1]][row[3] .. "@" .. row[4]] = true
      elseif grantee then
        add_grant(grantee, row, counts)
      end
    end
    return next(users) and users
      or refuse("accounts and grants need MySQL 8 or MariaDB 10.4, or later; on this server, use mysql.sql")
  end,
}
