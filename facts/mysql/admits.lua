local client = require "deploy.tools.mysql"

return fact {
  summary = "Whether MySQL or MariaDB is up and accepts a login.",
  returns = "boolean",
  args = { client.login_argument },
  success_codes = {},
  command = function(login)
    return client.command(login, "DO 0;")
  end,
  parse = function(out)
    return out.exit_code == 0
  end,
}
