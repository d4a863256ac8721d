local client = require "deploy.tools.mysql"

local NOT_IN_ALL = { ["GRANT OPTION"] = true, PROXY = true, USAGE = true }

return fact {
  summary = "The privileges that ALL stands for on `*.*`, which depend on the server's version and plugins.",
  args = { client.login_argument },
  success_codes = {},
  command = function(login)
    return client.own(login, "SHOW PRIVILEGES;")
  end,
  parse = function(out)
    local names = {}
    for _, row in ipairs(client.rows(out)) do
      local name = row:match("^[^\t]*"):upper()
      names[#names + 1] = not NOT_IN_ALL[name] and name or nil
    end
    table.sort(names)
    return names
  end,
}
