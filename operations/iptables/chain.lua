local chains = require "operations.iptables._chains"
local tool = require "deploy.tools.iptables"

-- A chain that a rule jumps to cannot be removed, and emptying it first would let its packets through.
local FLUSH_UNLESS_USED = [[rules=$("$1" -w -t "$2" -S) || exit
if printf '%s\n' "$rules" | sed 's/$/ /' | grep -F -e " -j $3 " -e " -g $3 " >&2; then
  echo "a rule still jumps to $3; remove that first" >&2
  exit 1
fi
"$1" -w -t "$2" -F "$3"]]

--- The fields of a change after which the chain is `chain`.
---@param args table
---@param chain table?
---@param ... string The arguments of iptables.
---@return Change
local function becomes(args, chain, ...)
  local expect = chains.expect(args, function(found)
    found[args.chain] = chain
  end, function()
    if not chain then
      return false
    end
  end)
  return {
    target = "the chain " .. args.chain,
    run = tool.command(args.version, args.table, ...),
    expect = expect,
    stale = {},
  }
end

---@param args table
---@param chain table
---@return Change
local function delete(args, chain)
  if chain.policy then
    refuse(args.chain .. " is built in, so it cannot be removed")
  elseif #chain.rules > 0 and not args.force then
    refuse(("the chain %s still has %d rule(s); remove them, or set `force = true`"):format(args.chain, #chain.rules))
  end
  local fields = becomes(args, nil, "-X", args.chain)
  if #chain.rules > 0 then
    local flush = sh(FLUSH_UNLESS_USED, tool.command(args.version, args.table)[1], args.table, args.chain)
    fields.before, fields.run = { rules = chain.rules }, { flush, fields.run }
  end
  return change.delete(fields)
end

return operation {
  summary = "Keep an iptables chain present or absent, or set a built-in chain's policy.",
  details = "It changes the running kernel only. Allow SSH before a `DROP` policy, and use `guarded` with a `revert`.",
  example = [[iptables.chain { chain = "FORWARD", policy = "DROP" }]],
  subject = "chain",
  args = chains.args {
    present = { "boolean", default = true, doc = "false removes the chain." },
    policy = { "string", choices = { "ACCEPT", "DROP" }, doc = "For a built-in chain. Left as it is if not given." },
    force = { "boolean", default = false, doc = "Remove the chain even if it has rules." },
  },
  prepare = function(args)
    chains.check_name(args.chain)
  end,
  observe = function(args)
    return { chains = facts.iptables.chains(args.table, args.version) }
  end,
  owns = function(args, seen)
    local chain = seen.chains[args.chain]
    return args.present
        and not (chain and chain.policy)
        and {
          kind = "iptables.chain",
          id = json.encode { args.version, args.table, args.chain },
          label = "the chain " .. args.chain,
          exists = chain ~= nil,
          args = { chain = args.chain, table = args.table, version = args.version },
        }
      or nil
  end,
  plan = function(args, seen)
    local chain = seen.chains[args.chain]
    if not args.present then
      return chain and delete(args, chain)
    elseif args.policy and not (chain and chain.policy) then
      refuse(("only a built-in chain has a policy, and %s is none in the %s table"):format(args.chain, args.table))
    elseif not chain then
      return change.create(becomes(args, { policy = false, rules = json.list {} }, "-N", args.chain))
    elseif args.policy and args.policy ~= chain.policy then
      local fields = becomes(args, { policy = args.policy, rules = chain.rules }, "-P", args.chain, args.policy)
      fields.before, fields.after = { policy = chain.policy }, { policy = args.policy }
      return change.update(fields)
    end
  end,
}
