local start = require "ansible.modules._ufw_start"

local POLICY_FOR = { incoming = true, outgoing = true, routed = true }

--- The position among the rules of one IP version, where ufw's numbering of both together gives one.
---@param args table
---@param task AnsibleTask
---@return integer?
local function position(args, task)
  if not args.insert or args.delete then
    return nil
  end
  local addresses, base = args.from_ip .. args.to_ip, args.insert_relative_to
  local version = addresses:find(":") and 6 or addresses:find("%d") and 4
  local number = base == "zero" and args.insert or base:find("^first") and args.insert + 1
  local counts_from = base == "first-ipv6" and 6 or 4
  if not number or version ~= counts_from and not (number == 1 and not version and counts_from == 4) then
    local advice = "give the rule an address, and count from the first rule of its IP version"
    task:unsupported(("`insert: %d` relative to %s for this rule"):format(args.insert, base), advice)
  end
  return number
end

--- The arguments of `ufw.rule`.
---@param args table
---@param task AnsibleTask
---@return table
local function rule_of(args, task)
  if POLICY_FOR[args.direction] then
    task:fail("the `direction` of a rule is `in` or `out`")
  elseif args.interface and not args.direction then
    task:fail("`interface` needs `direction`")
  elseif args.direction and (args.interface_in or args.interface_out) then
    task:fail("`direction` cannot go with `interface_in` or `interface_out`")
  elseif args.interface_in and args.interface_out and not args.route then
    task:fail("only a rule with `route` can have both `interface_in` and `interface_out`")
  elseif args.route and args.direction == "out" and not args.interface then
    task:unsupported("`route` with `direction: out` and no `interface`")
  end
  local inward = args.interface_in or args.direction == "in" and args.interface or nil
  local outward = args.interface_out or args.direction == "out" and args.interface or nil
  local direction = args.route and "routed" or (outward or args.direction == "out") and "out" or "in"
  return {
    action = args.rule,
    present = not args.delete,
    direction = direction,
    interface = direction == "out" and outward or inward,
    out_interface = args.route and outward or nil,
    from = args.from_ip,
    from_port = args.from_port,
    to = args.to_ip,
    port = args.to_port,
    proto = args.proto,
    app = args.name,
    log = args.log,
    comment = args.comment or "",
    insert = position(args, task),
  }
end

--- The arguments of `ufw.state`.
---@param args table
---@param task AnsibleTask
---@return table
local function settings_of(args, task)
  local settings = { logging = args.logging }
  if args.default and not POLICY_FOR[args.direction or "incoming"] then
    task:fail("the `direction` of a default is `incoming`, `outgoing` or `routed`")
  elseif args.default then
    settings[args.direction or "incoming"] = args.default
  end
  if args.logging == "on" then
    local state = task:get(facts.ufw.state())
    settings.logging = state and state.logging ~= "off" and state.logging or "low"
  end
  if args.state == "enabled" or args.state == "disabled" then
    settings.enabled = args.state == "enabled"
  end
  return settings
end

return ansible.module {
  summary = "Keep a rule of ufw's, its policies and its logging, and turn it on or off.",
  collection = "community.general",
  differences = {
    "A `state: enabled` that would shut out a new login waits for the task that lets it in, and fails at the play's "
      .. "end if none does. Any other change that would shut it out fails at once.",
    "A new exception to a rule for every source goes ahead of that. Any other rule that no packet would reach fails.",
    "A rule with `insert` moves back there if one with the other verdict has come between.",
    "If the kernel's rules are not those of ufw's files, they are loaded again. `state: enabled` enables the unit too.",
    "A policy or a level of logging that is already set is no change and is not written again, even while ufw is off.",
    "The result has no `commands` or `msg`.",
  },
  args = {
    state = { "str", choices = { "enabled", "disabled", "reloaded", "reset" } },
    default = { "str", aliases = { "policy" }, choices = { "allow", "deny", "reject" } },
    logging = { "str", choices = { "on", "off", "low", "medium", "high", "full" } },
    direction = { "str", choices = { "in", "incoming", "out", "outgoing", "routed" } },
    rule = { "str", choices = { "allow", "deny", "limit", "reject" } },
    delete = { "bool", default = false },
    route = { "bool", default = false },
    log = { "bool", default = false },
    insert = { "int" },
    insert_relative_to = { "str", default = "zero", choices = { "zero", "first-ipv4", "first-ipv6" } },
    interface = { "str", aliases = { "if" } },
    interface_in = { "str", aliases = { "if_in" } },
    interface_out = { "str", aliases = { "if_out" } },
    from_ip = { "str", default = "any", aliases = { "from", "src" } },
    from_port = { "str" },
    to_ip = { "str", default = "any", aliases = { "dest", "to" } },
    to_port = { "str", aliases = { "port" } },
    proto = {
      "str",
      aliases = { "protocol" },
      choices = { "any", "tcp", "udp", "ipv6", "esp", "ah", "gre", "igmp", "vrrp" },
    },
    name = { "str", aliases = { "app" } },
    comment = { "str" },
  },
  run = function(args, task)
    if not (args.state or args.default or args.rule or args.logging) then
      task:fail("it needs one of `state`, `default`, `rule` and `logging`")
    end
    for _, name in ipairs { "interface", "interface_in", "interface_out", "from_port", "name" } do
      args[name] = args[name] ~= "" and args[name] or nil
    end
    local rule = args.rule and rule_of(args, task)
    if args.state == "reset" or args.state == "reloaded" then
      task:call(args.state == "reset" and "ufw.reset" or "ufw.reload")
    end
    local settings = settings_of(args, task)
    if rule and settings.enabled ~= false then
      task:call("ufw.rule", rule)
    end
    if settings.enabled ~= nil or args.state == "reset" then
      start.cancel(task)
    end
    if settings.enabled then
      return start.call(task, settings)
    elseif next(settings) then
      task:call("ufw.state", settings)
    end
    if rule and settings.enabled == false then
      task:call("ufw.rule", rule)
    end
    if rule or args.default then
      start.retry(task)
    end
  end,
}
