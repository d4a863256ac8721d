local client = require "deploy.tools.mysql"

local QUERY = [[
SELECT 'is_mariadb', 0 /*M! + 1 */;
SELECT 'user', CURRENT_USER();
SHOW GLOBAL VARIABLES WHERE variable_name IN ('version', 'partial_revokes', 'authentication_policy',
  'default_authentication_plugin', 'caching_sha2_password_digest_rounds');
]]

return fact {
  summary = "A MySQL or MariaDB server: `is_mariadb`, `version`, the connected `user`, `partial_revokes`, the "
    .. "authentication `plugin` of a new account, and the `digest_rounds` of `caching_sha2_password`.",
  args = { client.login_argument },
  success_codes = {},
  command = function(login)
    return client.own(login, QUERY)
  end,
  parse = function(out)
    local values = {}
    for _, row in ipairs(client.rows(out)) do
      values[row:match("^[^\t]*")] = row:match("\t(.*)")
    end
    local is_mariadb = values.is_mariadb == "1"
    return {
      is_mariadb = is_mariadb,
      user = values.user,
      version = values.version,
      partial_revokes = values.partial_revokes == "ON",
      -- The policy's first factor is `*`, a plugin, or `*:` and the plugin that is only the default.
      plugin = is_mariadb and "mysql_native_password"
        or (values.authentication_policy or ""):match("^[%s*:]*([%w_]+)")
        or values.default_authentication_plugin
        or "caching_sha2_password",
      digest_rounds = tonumber(values.caching_sha2_password_digest_rounds or "5000"),
    }
  end,
}
