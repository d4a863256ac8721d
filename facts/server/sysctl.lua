local sysctl = require "deploy.tools.sysctl"

return fact {
  summary = "A kernel setting as text, with single spaces between its words, or false.",
  example = [[host:get(facts.server.sysctl("net.ipv4.ip_forward")) == "1"]],
  args = { { "string", name = "key", required = true, doc = "Its name." } },
  command = function(key)
    return sh('if [ -e "$1" ]; then echo found; cat "$1"; fi', sysctl.file(key))
  end,
  parse = function(out)
    local value = out.stdout:match("^found\n(.*)$")
    return value and sysctl.tidy(value)
  end,
}
