local psql = require "deploy.tools.psql"

return fact {
  summary = "Whether PostgreSQL is up and accepts a login.",
  returns = "boolean",
  args = { psql.login_argument },
  requires = "psql",
  success_codes = {},
  command = function(login)
    return psql.command(login, "")
  end,
  parse = function(out)
    return out.exit_code == 0
  end,
}
