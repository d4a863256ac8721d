local client = require "deploy.tools.mysql"

local QUERY = "SELECT 1 FROM information_schema.tables WHERE table_schema = %s AND table_name = %s;"

return fact {
  summary = "Whether a MySQL or MariaDB table or view exists.",
  args = {
    { "string", name = "database", required = true, doc = "Its database." },
    { "string", name = "table", required = true, doc = "Its name." },
    client.login_argument,
  },
  success_codes = {},
  command = function(database, name, login)
    return client.own(login, QUERY:format(client.literal(database), client.literal(name)))
  end,
  parse = function(out)
    return #client.rows(out) > 0
  end,
}
