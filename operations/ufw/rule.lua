local edit = require "operations.ufw._edit"
local packets = require "operations.ufw._packets"
local shared = require "operations.ufw._change"
local words = require "operations.ufw._words"

---@param args table
---@param seen table
---@param version 4|6
---@return boolean
local function is_about(args, seen, version)
  return (args.version or version) == version and (version == 4 or not seen.state or seen.state.ipv6)
end

--- The action is no part of the id, since a new one turns the same rule into another.
---@param args table
---@param seen table
---@return Resource[]
local function owns(args, seen)
  local resources = {}
  for _, version in ipairs(args.present and { 4, 6 } or {}) do
    local rule = words.rules(args, seen, version)[1]
    local own = words.args_of(rule)
    resources[#resources + 1] = is_about(args, seen, version)
        and {
          kind = "ufw.rule",
          id = json.encode(merge(own, { action = "", app = own.app and own.app:lower() })),
          label = ("the IPv%d rule %s"):format(version, words.text(rule)),
          exists = packets.split(seen.rules, rule)[1] ~= nil,
          args = { rule = own },
        }
      or nil
  end
  return resources
end

local find_by_version = lists.finder(function(rule)
  return rule.version
end)

--- An edit for each IP version that the call is about, and all rules afterwards.
---@param args table
---@param seen table
---@return UfwEdit[]
---@return UfwRule[]
local function edits_for(args, seen)
  local edits, after = {}, json.list {}
  for _, version in ipairs { 4, 6 } do
    local rules = find_by_version(seen.rules, version)
    if is_about(args, seen, version) then
      local wanted, problem = words.rules(args, seen, version)
      -- A rule outlives its profile, and can still be removed by that name.
      if problem and (args.present or args.service) then
        missing(problem)
      end
      edits[#edits + 1] = edit.plan(args, rules, wanted, after)
      rules = edits[#edits].rules
    end
    after = lists.with(after, rules)
  end
  return edits, after
end

--- One call serves both IP versions where they need the same.
---@param edits UfwEdit[]
---@return string[][]
local function calls_for(edits)
  local calls, for_both = {}, {}
  for index, one in ipairs(edits) do
    for_both[index] = {}
    for _, call in ipairs(one.calls) do
      calls[#calls + 1] = words.of(call.rule, call.verb)
      table.insert(for_both[index], words.of(call.rule, call.verb, true))
    end
  end
  return #edits == 2 and json.encode(for_both[1]) == json.encode(for_both[2]) and for_both[1] or calls
end

--- The kind of change, and what it shows.
---@param edits UfwEdit[]
---@return string action
---@return Change fields
local function describe(edits)
  local first = edits[1].calls[1] and edits[1] or edits[2]
  local old, new = first.old, first.new
  local fields = { target = words.text(assert(new or old)), reason = first.reason }
  if
    #edits == 1 and (new or old or {}).version == 6 or #edits == 2 and not (edits[1].calls[1] and edits[2].calls[1])
  then
    fields.target = ("%s (IPv%d)"):format(fields.target, (new or old or {}).version)
  end
  for _, name in ipairs { "action", "log", "comment" } do
    if old and new and old[name] ~= new[name] then
      fields.before, fields.after =
        merge(fields.before, { [name] = old[name] }), merge(fields.after, { [name] = new[name] })
    end
  end
  return not new and "delete" or old and "update" or "create", fields
end

return operation {
  summary = "Keep one rule of ufw's present or absent, and leave the rest.",
  details = "A rule without an address is for IPv4 and IPv6. ufw has one action for the same packets, so another is "
    .. "replaced in its place, or last if it would hide a narrower rule there. The first rule that matches a packet "
    .. "decides, so a new exception to a rule for every source goes ahead of that. Any other that no packet would "
    .. "reach is refused. "
    .. "If ufw is enabled and the kernel's rules are not those of its files, they are loaded again. "
    .. "Outside `guarded`, a change that would shut out a new login like this one is refused. "
    .. "In `guarded` it needs no `revert`.",
  example = [[ufw.rule { action = "allow", port = 5432, proto = "tcp", from = "10.0.0.0/8" }]],
  args = {
    action = {
      "string",
      default = "allow",
      choices = { "allow", "deny", "reject", "limit" },
      doc = "`limit` allows an address five new connections in 30 seconds. On the SSH port each run counts.",
    },
    port = { "list", doc = 'A port, a range such as "80:90", a list of them, or one name from `/etc/services`.' },
    proto = {
      "string",
      default = "any",
      choices = { "any", "tcp", "udp", "esp", "ah", "gre", "vrrp", "igmp", "ipv6" },
      doc = "A range or a list of ports needs tcp or udp.",
    },
    app = { "string", doc = 'A profile such as "OpenSSH", in place of `port` and `proto`.' },
    from = { "string", doc = "The source: an address or a network. Any by default." },
    from_port = { "list", doc = "The source's port, a range or a list." },
    to = { "string", doc = "The destination: an address or a network. Any by default." },
    direction = { "string", default = "in", choices = { "in", "out", "routed" }, doc = "To, from or via the host." },
    interface = { "string", doc = 'The interface that a packet comes in on, or for "out" the one that it leaves by.' },
    out_interface = { "string", doc = "The interface that a routed packet leaves by." },
    log = {
      "boolean|string",
      choices = { true, false, "new", "all" },
      doc = 'true or "new" logs new connections, "all" each packet.',
    },
    comment = { "string", doc = "Shown by `ufw status`. Left as it is if not given." },
    insert = {
      "integer",
      doc = "Where a new rule goes among those of its IP version: 1 is first, and the default is last. The rule moves "
        .. "back there if one with the other verdict for some of its packets comes between, unless that is narrower.",
    },
    present = { "boolean", default = true, doc = "false removes the rule, if it has this `action`." },
  },
  subject = words.text,
  prepare = function(args)
    words.check(args)
    args.is_guarded = is_guarded()
  end,
  observe = function(args)
    local observed = shared.observe()
    observed.apps = args.app and facts.ufw.apps()
    observed.services = args.service and fs.lookup("/etc/services", { follow = true, detail = "content" })
    return observed
  end,
  owns = owns,
  plan = function(args, seen)
    if not (seen.state or args.present) then
      return nil, "ufw is not installed"
    end
    shared.require_ufw(seen)
    if args.present and args.version == 6 and not seen.state.ipv6 then
      refuse("ufw takes no IPv6 rule here; set IPV6=yes in /etc/default/ufw")
    end
    local edits, rules = edits_for(args, seen)
    local calls, must_reload = calls_for(edits), seen.state.enabled and seen.drift[1]
    local action, fields = "update", { target = "ufw" }
    if calls[1] then
      action, fields = describe(edits)
    elseif not must_reload then
      return nil
    end
    if must_reload then
      table.insert(calls, 1, shared.RELOAD)
      fields.reason = fields.reason or table.concat(seen.drift, "; ")
    end
    local after = { state = seen.state, rules = rules, drift = must_reload and {} or seen.drift }
    return change[action](shared.by_calls(args, seen, calls, after, fields))
  end,
}
