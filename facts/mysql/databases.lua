local client = require "deploy.tools.mysql"

local QUERY = [[
SELECT JSON_ARRAY(schema_name, default_character_set_name, default_collation_name) FROM information_schema.schemata;
]]

return fact {
  summary = "MySQL or MariaDB databases by name, each with `charset` and `collate`.",
  args = { client.login_argument },
  success_codes = {},
  command = function(login)
    return client.own(login, QUERY)
  end,
  parse = function(out)
    local databases = {}
    for _, row in ipairs(client.rows(out)) do
      local name, charset, collate = table.unpack(json.decode(row))
      databases[name] = { charset = charset, collate = collate }
    end
    return databases
  end,
}
