local accounts = require "facts.server._accounts"

return fact {
  summary = "The users in `/etc/passwd`, by name, each as `facts.server.user` gives it.",
  paths = { "/etc/passwd" },
  command = function()
    return { "cat", "/etc/passwd" }
  end,
  parse = function(out)
    return (accounts.records("passwd", out.stdout))
  end,
}
