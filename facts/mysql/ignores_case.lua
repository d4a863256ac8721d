local client = require "deploy.tools.mysql"

return fact {
  summary = "Whether the server keeps the names of databases and tables in lower case, by `lower_case_table_names`.",
  returns = "boolean",
  args = { client.login_argument },
  success_codes = {},
  command = function(login)
    return client.own(login, "SELECT @@lower_case_table_names;")
  end,
  parse = function(out)
    return client.rows(out)[1] == "1"
  end,
}
