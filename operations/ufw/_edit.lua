-- What it takes to make one IP version's list of rules right for a call of `ufw.rule`.
local packets = require "operations.ufw._packets"
local words = require "operations.ufw._words"

local edit = {}

---@class UfwEdit
---@field calls { rule: UfwRule, verb: string[] }[]
---@field rules UfwRule[] The list afterwards.
---@field old UfwRule? What ufw had for these packets.
---@field new UfwRule?
---@field reason string?

--- ufw numbers a profile's entries as one rule.
---@param rules UfwRule[]
---@return integer
function edit.count(rules)
  local count = 0
  for index, rule in ipairs(rules) do
    count = count + (rule.app and index > 1 and packets.are_same(rule, rules[index - 1]) and 0 or 1)
  end
  return count
end

--- The first of `rules`, from `first` to `last`, that gives the other verdict and passes `test` for an entry.
---@param rules UfwRule[]
---@param first integer
---@param last integer
---@param wanted UfwRule[]
---@param test fun(earlier: UfwRule, rule: UfwRule): boolean
---@return UfwRule?
---@return integer? index
local function find_contrary(rules, first, last, wanted, test)
  for index = first, last do
    for _, rule in ipairs(wanted) do
      if packets.lets_in(rules[index].action) ~= packets.lets_in(rule.action) and test(rules[index], rule) then
        return rules[index], index
      end
    end
  end
end

--- A narrower rule is an exception, which belongs ahead.
---@param earlier UfwRule
---@param rule UfwRule
---@return boolean
local function competes(earlier, rule)
  return packets.overlap(earlier, rule) and not packets.covers(rule, earlier)
end

---@param later UfwRule
---@param rule UfwRule
---@return boolean
local function is_exception(later, rule)
  return packets.covers(rule, later)
end

--- Where a new rule goes: last, unless it is an exception to a rule for every source. A ban is never passed.
---@param rules UfwRule[]
---@param wanted UfwRule[]
---@return integer
---@return string? reason
local function usual_position(rules, wanted)
  local cover, index = find_contrary(rules, 1, #rules, wanted, packets.covers)
  if cover and index and cover.from == "any" then
    return index, ("it is an exception to `%s`, and goes ahead of that"):format(words.text(cover))
  end
  return math.maxinteger
end

--- Whether the rules have the same ports, which for a profile that was edited they have not.
---@param found UfwRule[]
---@param wanted UfwRule[]
---@return boolean
local function have_same_ports(found, wanted)
  local sets = {}
  for side, rules in ipairs { found, wanted } do
    local ports = {}
    for index, rule in ipairs(rules) do
      ports[index] = rule.port .. "/" .. rule.proto
    end
    table.sort(ports)
    sets[side] = table.concat(ports, " ")
  end
  return sets[1] == sets[2]
end

--- `offset` is what ufw adds to a position in this list: the number of IPv4 rules, for IPv6.
---@param args table
---@param rules UfwRule[]
---@param wanted UfwRule[]
---@param offset integer
---@return UfwEdit
function edit.plan(args, rules, wanted, offset)
  local found, others, position = packets.split(rules, wanted[1], not args.present and args.action or nil)
  local old, result = found[1], { calls = {}, rules = others, old = found[1] }
  local rival = old and args.insert and find_contrary(others, args.insert, position - 1, wanted, competes)
  local is_reversed = old and not args.insert and packets.lets_in(old.action) ~= packets.lets_in(args.action)
  local hidden = is_reversed and find_contrary(others, position or 1, #others, wanted, is_exception)
  local stays = args.present and old and not (rival or hidden) and have_same_ports(found, wanted)
  for index, rule in ipairs(stays and {} or found) do
    result.calls[#result.calls + 1] = (index == 1 or not rule.app) and { rule = rule, verb = { "delete" } } or nil
  end
  if not args.present then
    return result
  end
  position = (rival or not old) and args.insert or position
  if hidden or not position then
    position, result.reason = usual_position(others, wanted)
  end
  local is_last = not stays and position > edit.count(others)
  position = is_last and #others + 1 or position
  local cover = find_contrary(others, 1, position - 1, wanted, packets.covers)
  if cover then
    missing(("no packet would reach the rule after `%s`; set `insert = 1` to put it first"):format(words.text(cover)))
  end
  for index, rule in ipairs(wanted) do
    -- ufw knows a rule by its own spelling of an IPv6 network.
    rule.from, rule.to = (old or rule).from, (old or rule).to
    rule.comment = args.comment == nil and old and old.comment or rule.comment
    table.insert(others, position + index - 1, rule)
  end
  local new = wanted[1]
  if not stays or old.action ~= new.action or old.log ~= new.log or old.comment ~= new.comment then
    local verb = (stays or is_last) and {} or { "insert", tostring(position + offset) }
    table.insert(result.calls, { rule = new, verb = verb })
  end
  result.new = new
  result.reason = rival and ("it stands after `%s`"):format(words.text(rival))
    or hidden and ("in its old place no packet would reach `%s`"):format(words.text(hidden))
    or old and not stays and "its ports are not those of the profile"
    or result.reason
  return result
end

return edit
