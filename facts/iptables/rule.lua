local tool = require "deploy.tools.iptables"

return fact {
  summary = "Whether a chain has a rule, however that is spelled: `present`, and `no_target` if it jumps to nothing.",
  details = "`listed` has iptables' own description of each rule that the words stand for.",
  example = [[host:get(facts.iptables.rule("INPUT", { "-p", "tcp", "--dport", "22", "-j", "ACCEPT" })).present]],
  args = {
    { "string", name = "chain", required = true, doc = "The chain." },
    { "list", name = "words", required = true, doc = "The rule, as arguments of iptables." },
    { "string", name = "table", default = "filter", doc = "The table." },
    { "integer", name = "version", default = 4, doc = "4 or 6." },
  },
  requires = "iptables",
  success_codes = {},
  command = function(chain, words, table_name, version)
    return tool.command(version, table_name, "-v", "-C", chain, table.unpack(words))
  end,
  parse = function(out)
    local no_target = regex.test("Couldn't (load|find) target|Chain '.*' does not exist", out.stderr)
    local absent = no_target or regex.test("does a matching rule exist|No chain/target/match by that name", out.stderr)
    if out.exit_code ~= 0 and not absent then
      refuse(out.stderr:match("[^\n]*"))
    end
    return { present = out.exit_code == 0, no_target = no_target, listed = tool.all_listed(out.stdout) }
  end,
}
