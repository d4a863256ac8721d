-- A query parses the rule, and then exits with 0 or 1.
local ASK =
  [[said=$(firewall-offline-cmd --query-rich-rule="$1" 2>&1) || [ "$said" = no ] || printf '%s\n' "${said:-it failed}"]]

return fact {
  summary = "Why firewalld cannot parse a rich rule, or false if it can.",
  returns = "string|false",
  args = { { "string", name = "rule", required = true, doc = "The rule." } },
  requires = "firewall-offline-cmd",
  command = function(rule)
    return sh(ASK, rule)
  end,
  parse = function(out)
    return out.stdout ~= "" and (out.stdout:gsub("^Error: ", ""):gsub("%s+$", ""))
  end,
}
