local shared = require "operations.ufw._change"
local ufw = require "deploy.tools.ufw"

local POLICIES = { "allow", "deny", "reject" }
local SETTINGS = { "incoming", "outgoing", "routed", "logging" }

--- Settings change while ufw is off where they can, since it restarts for each.
---@param args table
---@param seen table
---@param state table
---@param is_repaired boolean
---@return string[][]
local function calls_for(args, seen, state, is_repaired)
  local calls, was_enabled = {}, seen.state.enabled
  if is_repaired and was_enabled and state.enabled then
    calls[1] = shared.RELOAD
  elseif is_repaired or was_enabled and not state.enabled then
    calls[1] = { "disable" }
  end
  for _, name in ipairs(SETTINGS) do
    if state[name] ~= seen.state[name] then
      calls[#calls + 1] = name == "logging" and { name, args[name] } or { "default", args[name], name }
    end
  end
  calls[#calls + 1] = state.enabled and not was_enabled and { "--force", "enable" } or nil
  return calls
end

---@param unit string
---@return Change
local function start_at_boot(unit)
  return change.create {
    target = ufw.UNIT_LINK,
    reason = "systemd would not start ufw at boot",
    run = fs.link { path = ufw.UNIT_LINK, target = unit },
    expect = {
      state = function(state)
        return merge(state, { disabled_unit = false })
      end,
    },
    stale = { facts.systemd.unit },
  }
end

return operation {
  summary = "Keep ufw on or off, with its default policies and its level of logging.",
  details = "What is not given stays as it is. If the kernel's rules are not those of ufw's files, as after "
    .. "`iptables -F`, they are loaded again. Outside `guarded`, a change that would shut out a new login like "
    .. "this one is refused, so put the rule for SSH first. In `guarded` it needs no `revert`.",
  example = [[ufw.state { enabled = true, incoming = "deny", outgoing = "allow" }]],
  args = {
    enabled = { "boolean", doc = "Whether it runs, now and after a boot. true enables its systemd unit too." },
    incoming = { "string", choices = POLICIES, doc = "For packets to the host that no rule matches." },
    outgoing = { "string", choices = POLICIES, doc = "For packets from the host." },
    routed = { "string", choices = POLICIES, doc = "For packets that it forwards." },
    logging = { "string", choices = { "off", "low", "medium", "high", "full" }, doc = "How much it logs." },
    if_shut_out = {
      "string",
      default = "fail",
      choices = { "fail", "stay_off" },
      doc = "What happens if turning it on would shut out the login. With `stay_off`, the other settings are made.",
    },
  },
  prepare = function(args)
    args.is_guarded = is_guarded()
  end,
  observe = shared.observe,
  plan = function(args, seen)
    if not seen.state and args.enabled == false then
      return nil, "ufw is not installed"
    end
    shared.require_ufw(seen)
    local state, before, after = merge(seen.state), {}, {}
    for _, name in ipairs { "enabled", table.unpack(SETTINGS) } do
      if args[name] ~= nil and args[name] ~= state[name] then
        before[name], after[name], state[name] = state[name], args[name], args[name]
      end
    end
    local may_stay_off = after.enabled and args.if_shut_out == "stay_off" and not args.is_guarded
    local stays_off = may_stay_off and shared.shuts_out(seen, state, seen.rules)
    if stays_off then
      before.enabled, after.enabled, state.enabled = nil, nil, false
    end
    -- A firewall that runs although it is disabled is stopped only by a call that says so.
    local is_repaired = seen.drift[1] ~= nil and (state.enabled or args.enabled == false)
    local calls, changes = calls_for(args, seen, state, is_repaired), {}
    local left = { state = state, rules = seen.rules, drift = is_repaired and {} or seen.drift }
    if calls[1] then
      changes[1] = change.update(shared.by_calls(args, seen, calls, left, {
        target = "ufw",
        before = next(before) and before,
        after = next(after) and after,
        reason = is_repaired and table.concat(seen.drift, "; ") or after.enabled and "it is disabled",
      }))
    end
    if stays_off then
      return changes, "it stays off, since it would shut out the login"
    end
    changes[#changes + 1] = args.enabled and state.disabled_unit and start_at_boot(state.disabled_unit) or nil
    return changes
  end,
}
