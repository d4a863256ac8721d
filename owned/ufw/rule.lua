local packets = require "operations.ufw._packets"
local shared = require "operations.ufw._change"
local words = require "operations.ufw._words"

--- Whether the rule lets the login in, and no other would. The policy does not count, since it may change later.
--- A rule without addresses stays in both IP versions, as the next login may use the other.
---@param found UfwRule[]
---@param rules UfwRule[]
---@param login table
---@return boolean
local function is_needed(found, rules, login)
  local in_logins_version = {}
  for index, rule in ipairs(found) do
    in_logins_version[index] = merge(rule, { version = login.version })
  end
  local own = packets.rule_for_login(in_logins_version, login)
  if not own or not packets.lets_in(own.action) then
    return false
  end
  local _, others = packets.split(rules, own)
  local other = packets.rule_for_login(others, login)
  return not (other and packets.lets_in(other.action))
end

return operation {
  summary = "A rule of ufw's in one IP version. It stays if it has another action now, or if the login needs it.",
  args = { rule = { "table", required = true } },
  observe = shared.observe,
  steps = function(args, seen)
    local call = merge({ proto = "any" }, args.rule)
    call.port, call.from_port = call.port and { call.port }, call.from_port and { call.from_port }
    words.check(call)
    local found = packets.split(seen.rules, words.rules(call, { apps = {} }, call.version)[1])
    if not found[1] then
      return nil
    elseif found[1].action ~= call.action then
      return nil, ("its action is now %s"):format(found[1].action)
    elseif seen.login and is_needed(found, seen.rules, seen.login) then
      return nil, "this login comes in by it"
    end
    return step("ufw.rule", merge(args.rule, { present = false }))
  end,
}
