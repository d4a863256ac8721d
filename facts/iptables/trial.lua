local isolated = require "deploy.network.isolated"
local tool = require "deploy.tools.iptables"

local IN_NAMESPACE = [[program=$1 table=$2 target=$3 chain=$4
shift 3
for new in "$chain" "$target"; do "$program" -w -t "$table" -N "$new"; done
"$program" -w -t "$table" -A "$@" && "$program" -w -t "$table" -v -C "$@"]]

return fact {
  summary = "The `listed` that `facts.iptables.rule` would have once the rule is added; empty if that is not known.",
  details = "The rule is added in an empty network namespace, so the host's own rules stay as they are.",
  args = {
    { "string", name = "chain", required = true, doc = "The chain." },
    { "list", name = "words", required = true, doc = "The rule, as arguments of iptables." },
    { "string", name = "table", default = "filter", doc = "The table." },
    { "integer", name = "version", default = 4, doc = "4 or 6." },
    { "string", name = "target", default = "", doc = "The chain that it jumps to, if any." },
  },
  requires = "iptables",
  success_codes = {},
  command = function(chain, words, table_name, version, target)
    local program = tool.command(version, table_name)[1]
    local call = { "sh", "-c", IN_NAMESPACE, "sh", program, table_name, target, chain, table.unpack(words) }
    return sh(isolated .. [[isolated "$@"]], table.unpack(call))
  end,
  parse = function(out)
    return tool.all_listed(out.exit_code == 0 and out.stdout or "")
  end,
}
