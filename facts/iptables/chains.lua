local tool = require "deploy.tools.iptables"

return fact {
  summary = "A table's chains by name. Each has its `policy` (false for one that a user made) and its `rules`.",
  details = "`rules` is a list of text, as `iptables -S` prints what follows the chain's name.",
  example = [[host:get(facts.iptables.chains()).INPUT.policy]],
  args = {
    { "string", name = "table", default = "filter", doc = "The table." },
    { "integer", name = "version", default = 4, doc = "4 or 6." },
  },
  requires = "iptables",
  command = function(table_name, version)
    return tool.command(version, table_name, "-S")
  end,
  parse = function(out)
    local chains = {}
    for kind, name, rest in out.stdout:gmatch("%-([PNA]) (%S+) ?([^\n]*)") do
      chains[name] = chains[name] or { policy = kind == "P" and rest, rules = json.list {} }
      if kind == "A" then
        table.insert(chains[name].rules, rest)
      end
    end
    return chains
  end,
}
