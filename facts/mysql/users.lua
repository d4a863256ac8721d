local client = require "deploy.tools.mysql"

local QUERY = [[
SELECT JSON_ARRAY('user', user, host, CONVERT(priv USING utf8mb4)) FROM mysql.global_priv;
SELECT JSON_ARRAY('grant', grantee, privilege_type, is_grantable, '*', '*') FROM information_schema.user_privileges;
SELECT JSON_ARRAY('grant', grantee, privilege_type, is_grantable, table_schema, '*')
  FROM information_schema.schema_privileges;
SELECT JSON_ARRAY('grant', grantee, privilege_type, is_grantable, table_schema, table_name)
  FROM information_schema.table_privileges;
]]

local SSL_TYPES = { "SSL", "X509", "X509" }

---@param text string?
---@return string?
local function filled(text)
  return text ~= "" and text or nil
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
    plugins = {},
    grants = {},
  }
  -- An empty alternative stands for the method that is stored at the top.
  for index, alternative in ipairs(stored.auth_or or { {} }) do
    local method = alternative.plugin and alternative or stored
    user.plugins[index] = filled(method.plugin) or "mysql_native_password"
    if user.plugins[index] == "mysql_native_password" and not user.password then
      user.password = secret.wrap(method.authentication_string or "")
    end
  end
  return user
end

return fact {
  summary = "MariaDB accounts by `user@host`: `plugins`, the `password` hash as a secret, the `require` and `max_` "
    .. "arguments of `mysql.user`, and `grants`: by database, table and privilege, `granted` or `grantable`.",
  details = "It needs MariaDB 10.4 or later.",
  args = { client.login_argument },
  success_codes = {},
  command = function(login)
    return client.own(login, QUERY)
  end,
  parse = function(out)
    if out.stderr:find("mysql.global_priv' doesn't exist", 1, true) then
      refuse("accounts and grants need MariaDB 10.4 or later; on this server, use mysql.sql")
    end
    local users, grantees = {}, {}
    for _, line in ipairs(client.rows(out)) do
      local row = json.decode(line)
      local grantee = grantees[row[2]]
      if row[1] == "user" then
        local stored = type(row[4]) == "string" and json.decode(row[4]) or row[4]
        local user = not stored.is_role and account(stored) or nil
        users[row[2] .. "@" .. row[3]], grantees[("'%s'@'%s'"):format(row[2], row[3])] = user, user
      elseif grantee then
        local held = row[3] ~= "USAGE" and { [row[3]] = row[4] == "YES" and "grantable" or "granted" } or {}
        held["GRANT OPTION"] = row[3] == "USAGE" and row[4] == "YES" and "grantable" or nil
        grantee.grants = next(held) and merge(grantee.grants, { [row[5]] = { [row[6]] = held } }) or grantee.grants
      end
    end
    return users
  end,
}
