return fact {
  summary = "The kernel's nftables tables, as a list of `{ family, name }`.",
  example = [[host:get(facts.nftables.tables())]],
  requires = "nft",
  command = function()
    return { "nft", "list", "tables" }
  end,
  parse = function(out)
    local tables = json.list {}
    for family, name in out.stdout:gmatch("table (%S+) ([^\n]+)") do
      tables[#tables + 1] = { family = family, name = name }
    end
    return tables
  end,
}
