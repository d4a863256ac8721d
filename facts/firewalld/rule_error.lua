return fact {
  summary = "Why firewalld cannot parse a rich rule, or false if it can.",
  returns = "string|false",
  args = { { "string", name = "rule", required = true, doc = "The rule." } },
  requires = "firewall-offline-cmd",
  success_codes = {},
  command = function(rule)
    return { "firewall-offline-cmd", "--query-rich-rule=" .. rule }
  end,
  parse = function(out)
    -- A query parses the rule before it answers. Python's warnings may come before an error.
    local said = "\n" .. out.stderr .. out.stdout
    local is_answered = out.exit_code == 0 or said:find("\nno\n")
    return not is_answered and (said:match("\nError: (.*%S)") or said:match("%S.*%S") or "it failed")
  end,
}
