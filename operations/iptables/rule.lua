local chains = require "operations.iptables._chains"
local tool = require "deploy.tools.iptables"
local words = require "operations.iptables._words"

local DELETE_EVERY_COPY = [[program=$1 table=$2
shift 2
while "$program" -w -t "$table" -C "$@" 2>/dev/null; do "$program" -w -t "$table" -D "$@" || exit; done]]

local find_by_ending = lists.finder(tool.ends_all)

--- Refuses a rule that would go where no packet comes. One that ends all may be there to take the other's place.
---@param args table
---@param rules string[]
local function check_reached(args, rules)
  local last = args.append and not tool.ends_all(args.quoted) and find_by_ending(rules, true)[1]
  if last then
    local why = "no packet would reach the rule after `%s` in %s; set `append = false` to put it first"
    missing(why:format(last, args.chain))
  end
end

--- Whether the rule is there only where no packet comes.
---@param args table
---@param seen table
---@return boolean
local function is_unreached(args, seen)
  for _, listed in ipairs(args.present and not tool.ends_all(args.quoted) and seen.rule.listed or {}) do
    if seen.unreached[listed] then
      return true
    end
  end
  return false
end

--- The word that is likeliest to tell the rule from the chain's others, such as its address or its port.
---@param args table
---@return string?
local function rarest_word(args)
  local rarest
  for _, word in ipairs(args.words) do
    rarest = word:find("^%S*%d%S*$") and #word > #(rarest or "") and word or rarest
  end
  return rarest
end

--- A plan cannot spell a rule as iptables will, so of a chain's `rules` it keeps right only the number, and
--- whether one ends all packets.
---@param args table
---@return table
local function expect(args)
  local expected = chains.expect(args, function(found)
    local chain = found[args.chain]
    if args.present then
      chain.rules = lists.with(chain.rules, { args.quoted }, not args.append and 1 or nil)
    else
      local _, alike = find_by_ending(chain.rules, tool.ends_all(args.quoted))
      table.remove(chain.rules, alike[#alike] or #chain.rules)
    end
  end, function(other)
    if table.concat(other, " ") == args.text then
      return args.present
    end
  end, rarest_word(args))
  expected.unreached = not args.present and tool.ends_all(args.quoted) and {} or nil
  return expected
end

--- iptables makes a rule of each address in a list. The id is its own description of that rule.
---@param args table
---@param seen table
---@return Resource[]
local function owns(args, seen)
  local resources, listed = {}, args.present and (seen.trial or seen.rule.listed) or {}
  for source in (args.source or "-"):gmatch("[^,%s]+") do
    for destination in (args.destination or "-"):gmatch("[^,%s]+") do
      local one = merge(args, { source = args.source and source, destination = args.destination and destination })
      local own = { chain = args.chain, table = args.table, version = args.version, words = words.of(one) }
      own.listed = listed[#resources + 1]
      resources[#resources + 1] = own.listed
        and {
          kind = "iptables.rule",
          id = json.encode { args.version, args.table, args.chain, own.listed },
          label = ("the rule `%s` in %s"):format(table.concat(own.words, " "), args.chain),
          exists = seen.rule.present,
          args = own,
        }
    end
  end
  return resources
end

return operation {
  summary = "Keep one iptables rule present or absent, and leave the rest.",
  details = "iptables says whether the rule is there, wherever in the chain. One that stands after a rule that ends "
    .. "all packets does not count. It changes the running kernel only; "
    .. "to keep the rules over a reboot, notify a handler that saves them.",
  example = [[iptables.rule { chain = "INPUT", jump = "ACCEPT", protocol = "tcp", destination_port = 443 }]],
  subject = "chain",
  args = chains.args(words.args {
    present = { "boolean", default = true, doc = "false removes every copy of the rule." },
    append = { "boolean", default = true, doc = "false puts a new rule first in its chain." },
  }),
  prepare = function(args)
    chains.check_name(args.chain)
    chains.check_name(args.jump)
    if not args.present and ((args.source or "") .. (args.destination or "")):find(",") then
      refuse("iptables makes a rule of each address in a list; to remove them, give each address a call of its own")
    end
    args.words = words.of(args)
    local quoted = {}
    for index, word in ipairs(args.words) do
      quoted[index] = word:find("%s") and '"' .. word:gsub('["\\]', "\\%0") .. '"' or word
    end
    args.text, args.quoted = table.concat(args.words, " "), table.concat(quoted, " ")
  end,
  observe = function(args, seen)
    local is_new = args.present and seen.rule and not seen.rule.listed[1]
    local target = is_new and seen.chains[args.jump] and args.jump or ""
    return {
      trial = is_new and facts.iptables.trial(args.chain, args.words, args.table, args.version, target) or nil,
      chains = facts.iptables.chains(args.table, args.version),
      rule = facts.iptables.rule(args.chain, args.words, args.table, args.version),
      unreached = facts.iptables.unreached(args.chain, args.table, args.version),
    }
  end,
  owns = owns,
  plan = function(args, seen)
    local lacking = not seen.chains[args.chain] and args.chain
      or seen.rule.no_target and not seen.chains[args.jump] and args.jump
    if lacking then
      local why = ("the chain %s does not exist in the %s table"):format(lacking, args.table)
      return args.present and missing(why) or nil, why
    elseif seen.rule.present == args.present and not is_unreached(args, seen) then
      return nil
    end
    local fields = { target = args.chain .. " " .. args.text, expect = expect(args), stale = {} }
    if args.present then
      check_reached(args, seen.chains[args.chain].rules)
      fields.run =
        tool.command(args.version, args.table, args.append and "-A" or "-I", args.chain, table.unpack(args.words))
      return change.create(fields)
    end
    local program = tool.command(args.version, args.table)[1]
    fields.run = sh(DELETE_EVERY_COPY, program, args.table, args.chain, table.unpack(args.words))
    return change.delete(fields)
  end,
}
