local VERSIONS = { ipv4 = { 4 }, ipv6 = { 6 }, both = { 4, 6 } }
local NEGATABLE = { "protocol", "source", "destination", "in_interface", "out_interface" }

--- Each argument's option, and the extension that has it. Two rules are equal only with their matches in one order, so
--- this is the order in which iptables lists those of a rule that Ansible has made.
local OPTIONS = {
  { "destination_ports", "--dports", "multiport" },
  { "source_port", "--sport" },
  { "destination_port", "--dport" },
  { "ctstate", "--ctstate", "conntrack" },
  { "src_range", "--src-range", "iprange" },
  { "dst_range", "--dst-range", "iprange" },
  { "limit", "--limit", "limit" },
  { "limit_burst", "--limit-burst", "limit" },
  { "uid_owner", "--uid-owner", "owner", is_apart = true },
  { "gid_owner", "--gid-owner", "owner", is_apart = true },
  { "icmp_type", "--icmp-type" },
  { "reject_with", "--reject-with" },
  { "log_level", "--log-level" },
}

--- The words for all that `iptables.rule` has no argument for.
---@param args table
---@param version integer
---@return string[]
local function extras_of(args, version)
  local words, is_loaded = {}, {}
  ---@param is_wanted any
  ---@param ... string
  local function add(is_wanted, ...)
    table.move({ ... }, 1, is_wanted and select("#", ...) or 0, #words + 1, words)
  end
  for _, name in ipairs(args.match or {}) do
    add(true, "-m", name)
    is_loaded[name] = true
  end
  for _, entry in ipairs(OPTIONS) do
    local name, option, extension = table.unpack(entry)
    local value = type(args[name]) == "table" and table.concat(args[name], ",") or args[name] or ""
    if name == "ctstate" then
      add(args.syn == "negate", "!")
      add(args.syn ~= "ignore", "--syn")
    end
    if name == "ctstate" and is_loaded.state and not is_loaded.conntrack then
      option, extension = "--state", "state"
    elseif name == "icmp_type" and version == 6 then
      option = "--icmpv6-type"
    end
    if value ~= "" then
      add(extension and (entry.is_apart or not is_loaded[extension]), "-m", extension)
      add(value:find("^!"), "!")
      add(true, option, (value:gsub("^!%s*", "")))
      is_loaded[extension or ""] = true
    end
  end
  return words
end

--- The arguments of `iptables.rule` that describe the rule. There are none for a task about the chain itself.
---@param args table
---@param version integer
---@return table
local function rule_of(args, version)
  local extras = extras_of(args, version)
  local rule = { jump = args.jump or args.reject_with and "REJECT", extras = extras[1] and extras }
  for _, name in ipairs(NEGATABLE) do
    local negation, value = (args[name] or ""):match("^(!?)%s*(.*)$")
    rule[negation == "" and name or "not_" .. name] = value ~= "" and value or nil
  end
  for _, name in ipairs { "to_destination", "to_source", "to_ports", "log_prefix", "comment" } do
    rule[name] = args[name] ~= "" and args[name] or nil
  end
  return rule
end

---@param place table The chain, table and IP version.
---@param args table
---@param task AnsibleTask
local function keep(place, args, task)
  local rule, present = rule_of(args, place.version), args.state == "present"
  if args.chain_management and (present or not next(rule)) then
    task:call("iptables.chain", merge(place, { present = present }))
  end
  if next(rule) and not rule.jump then
    task:unsupported("a rule without `jump`")
  elseif next(rule) then
    task:call("iptables.rule", merge(place, rule, { present = present, append = args.action == "append" }))
  elseif not args.chain_management then
    task:unsupported("a task with no rule, `policy`, `flush` or `chain_management`")
  end
end

local own = {
  table = { "str", default = "filter", choices = { "filter", "nat", "mangle", "raw", "security" } },
  state = { "str", default = "present", choices = { "present", "absent" } },
  action = { "str", default = "append", choices = { "append", "insert" } },
  rule_num = { "str", choices = { "1" } },
  ip_version = { "str", default = "ipv4", choices = { "ipv4", "ipv6", "both" } },
  policy = { "str", choices = { "ACCEPT", "DROP" } },
  flush = { "bool", default = false },
  chain_management = { "bool", default = false },
  syn = { "str", default = "ignore", choices = { "ignore", "match", "negate" } },
  match = { "list" },
  ctstate = { "list" },
  destination_ports = { "list" },
}
for _, name in ipairs {
  "chain",
  "jump",
  "to_destination",
  "to_source",
  "to_ports",
  "log_prefix",
  "comment",
  table.unpack(NEGATABLE),
} do
  own[name] = { "str" }
end
for _, entry in ipairs(OPTIONS) do
  own[entry[1]] = own[entry[1]] or { "str" }
end

return ansible.module {
  summary = "Keep an iptables rule, chain or policy in the running kernel, or remove all rules.",
  differences = {
    "Appending a rule after one that ends all packets fails, and `state: absent` removes every copy of a rule.",
    "`flush` is a change only if there was a rule. It fails where a `DROP` policy would then shut out the login.",
    "The result has no `rule`.",
  },
  args = own,
  run = function(args, task)
    if not (args.chain or args.flush) then
      task:fail("it needs `chain`, unless it has `flush`")
    elseif args.flush and args.policy then
      task:fail("`flush` cannot go with `policy`")
    end
    for _, version in ipairs(VERSIONS[args.ip_version]) do
      local place = { chain = args.chain, table = args.table, version = version }
      if args.flush then
        task:call("iptables.flush", place)
      elseif args.policy then
        task:call("iptables.chain", merge(place, { policy = args.policy }))
      else
        keep(place, args, task)
      end
    end
    return {
      chain = args.chain,
      table = args.table,
      state = args.state,
      flush = args.flush,
      ip_version = args.ip_version,
    }
  end,
}
