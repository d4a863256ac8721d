-- What `iptables.chain` and `iptables.rule` share.
local chains = {}

--- The arguments that name a chain, with an operation's `own`.
---@param own table<string, Argument>
---@return table<string, Argument>
function chains.args(own)
  local tables = { "filter", "nat", "mangle", "raw", "security" }
  own.chain = { "string", required = true, doc = "The chain." }
  own.table = { "string", default = "filter", choices = tables, doc = "Its table." }
  own.version = { "integer", default = 4, choices = { 4, 6 }, doc = "6 uses ip6tables." }
  return own
end

---@param name string
function chains.check_name(name)
  if #name > 28 or not name:find("^[^%s%c!-][^%s%c]*$") then
    refuse(("%q is not the name of a chain: at most 28 characters, with no space and no - or ! in front"):format(name))
  end
end

--- An `expect` for the table, as `update` leaves it. All rules are asked for again, since two may spell the same one.
---@param args table
---@param update fun(found: table)
---@param rule_after fun(words: string[]): boolean? Whether that rule of the chain is then present; nil if as before.
---@param word string? One that each rule has for which `rule_after` is not nil.
---@return table
function chains.expect(args, update, rule_after, word)
  local function after(rule, chain, words, table_name, version)
    if chain == args.chain and table_name == args.table and version == args.version and rule_after(words) ~= nil then
      rule.present, rule.listed = rule_after(words), {}
    end
    return rule
  end
  return {
    chains = function(found)
      update(found)
      return found
    end,
    [facts.iptables.rule] = { about = { word or args.chain }, update = after },
  }
end

return chains
