local nft = require "deploy.tools.nft"

local PROBE = [[tables=$(nft list tables) || exit
printf '%s\n' "$tables" | grep -qxF "table $1 $2" || exit 0
nft -s list table "$1" "$2"]]

return fact {
  summary = "A table as the kernel has it now, without the values of counters; or false.",
  details = "`chains` has each chain's lines by its name. `sets` has each set and map, with `type`, `elements` and "
    .. "`is_dynamic`. `lines` is all of it but dynamic elements, as one list. "
    .. "`is_iptables` says that iptables keeps its rules in it.",
  example = [[host:get(facts.nftables.table("inet", "filter"))]],
  args = {
    { "string", name = "family", required = true, choices = nft.FAMILIES, doc = "Its family." },
    { "string", name = "table", required = true, doc = "Its name." },
  },
  requires = "nft",
  command = function(family, name)
    return sh(PROBE, family, name)
  end,
  parse = function(out)
    local is_iptables = (out.stderr .. out.stdout):find("is managed by iptables-nft", 1, true) ~= nil
    return out.stdout ~= "" and merge(nft.parse(out.stdout), { is_iptables = is_iptables })
  end,
}
