local chains = require "operations.iptables._chains"
local tool = require "deploy.tools.iptables"

local own_args = chains.args {}
own_args.chain = { "string", doc = "The chain. By default, all of the table's." }

--- Refuses to leave the login nothing but a policy that drops it.
---@param args table
---@param seen table
---@param emptied table<string, integer>
local function check_login(args, seen, emptied)
  local is_exposed = seen.login and seen.login.version == args.version and not args.is_guarded
  for _, name in ipairs(is_exposed and { "INPUT", "OUTPUT" } or {}) do
    if emptied[name] and seen.chains[name].policy == "DROP" then
      refuse(("the policy of %s is DROP, so this would shut out the login; set it to ACCEPT first"):format(name))
    end
  end
end

return operation {
  summary = "Keep an iptables chain, or a whole table, without rules.",
  details = "It removes other programs' rules too, and leaves the chains and their policies. It changes the running "
    .. "kernel only. Outside `guarded`, it does not empty INPUT or OUTPUT while their policy is `DROP`.",
  example = [[iptables.flush { table = "nat" }]],
  subject = "table",
  args = own_args,
  prepare = function(args)
    if args.chain then
      chains.check_name(args.chain)
    end
    args.is_guarded = is_guarded()
  end,
  observe = function(args)
    return { chains = facts.iptables.chains(args.table, args.version), login = facts.server.login_connection() }
  end,
  plan = function(args, seen)
    if args.chain and not seen.chains[args.chain] then
      missing(("the chain %s does not exist in the %s table"):format(args.chain, args.table))
    end
    local counts, none, later = {}, {}, {}
    for name, chain in pairs(seen.chains) do
      later[name] = chain
      if chain.rules[1] and name == (args.chain or name) then
        counts[name], none[name], later[name] = #chain.rules, 0, { policy = chain.policy, rules = json.list {} }
      end
    end
    if not next(counts) then
      return nil
    end
    check_login(args, seen, counts)
    ---@param chain string
    ---@param table_name string
    ---@param version integer
    ---@return boolean
    local function is_emptied(chain, table_name, version)
      return counts[chain] ~= nil and table_name == args.table and version == args.version
    end
    return change.update {
      target = "the number of rules in " .. (args.chain or ("the table " .. args.table)),
      before = counts,
      after = none,
      run = tool.command(args.version, args.table, "-F", table.unpack { args.chain }),
      expect = {
        chains = later,
        [facts.iptables.rule] = function(rule, chain, _, ...)
          if is_emptied(chain, ...) then
            rule.present, rule.listed = false, {}
          end
          return rule
        end,
        [facts.iptables.unreached] = function(rules, ...)
          return is_emptied(...) and {} or rules
        end,
      },
      stale = { facts.ufw.drift },
    }
  end,
}
