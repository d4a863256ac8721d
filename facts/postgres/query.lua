local psql = require "deploy.tools.psql"

return fact {
  summary = "The rows of a query, each a line with `|` between its columns. It runs read-only.",
  args = { { "secret", name = "sql", required = true, doc = "The query." }, psql.login_argument },
  requires = "psql",
  success_codes = {},
  command = function(sql, login)
    return psql.command(login, "SET default_transaction_read_only = on;\n" .. sql)
  end,
  parse = function(out)
    local rows = json.list()
    for row in psql.answer(out):gmatch("([^\n]*)\n") do
      rows[#rows + 1] = row
    end
    return rows
  end,
}
