local client = require "deploy.tools.mysql"

return fact {
  summary = "The rows of a query, each a line with tabs between its columns. It runs read-only.",
  args = {
    { "secret", name = "sql", required = true, doc = "The query." },
    { "string", name = "database", doc = "The database to use." },
    client.login_argument,
  },
  success_codes = {},
  command = function(sql, database, login)
    return client.command(login, "SET SESSION TRANSACTION READ ONLY;\n" .. sql, database)
  end,
  parse = function(out)
    return client.rows(out)
  end,
}
