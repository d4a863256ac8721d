local firewalld = require "deploy.tools.firewalld"

return fact {
  summary = "What firewalld applies now: its `default_zone` and its `zones` by name. False if it is stopped.",
  details = "A zone has `target`, `masquerade`, and lists of text: `" .. table.concat(firewalld.LISTS, "`, `") .. "`.",
  example = [[local running = host:get(facts.firewalld.runtime())]],
  returns = "{ default_zone: string, zones: table<string, table> }|false",
  requires = "firewall-cmd",
  command = function()
    return sh(firewalld.UNLESS_STOPPED .. [[printf '%s\n' "$default" && firewall-cmd --list-all-zones]])
  end,
  parse = function(out)
    return out.stdout ~= "" and firewalld.configuration(out.stdout)
  end,
}
