local accounts = require "facts.server._accounts"

return fact {
  summary = "The groups in `/etc/group`, by name, each as `facts.server.group` gives it.",
  paths = { "/etc/group" },
  command = function()
    return { "cat", "/etc/group" }
  end,
  parse = function(out)
    return (accounts.records("group", out.stdout))
  end,
}
