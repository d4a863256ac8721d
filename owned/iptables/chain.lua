local chains = require "operations.iptables._chains"

return operation {
  summary = "A chain of iptables. It stays if it has rules, or if a rule jumps to it.",
  args = chains.args {},
  observe = function(args)
    return { chains = facts.iptables.chains(args.table, args.version) }
  end,
  steps = function(args, seen)
    if not seen.chains[args.chain] then
      return nil
    elseif seen.chains[args.chain].rules[1] then
      return nil, "it still has rules"
    end
    for _, chain in pairs(seen.chains) do
      for _, rule in ipairs(chain.rules) do
        if regex.test(([[(\A| )-[jg] %s( |\z)]]):format(regex.escape(args.chain)), rule) then
          return nil, "a rule still jumps to it"
        end
      end
    end
    return step("iptables.chain", { chain = args.chain, table = args.table, version = args.version, present = false })
  end,
}
