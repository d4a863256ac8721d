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

local find_by_app = lists.finder(function(rule)
  return rule.app and true or false
end)

local find_by_verdict = lists.finder(function(rule)
  return packets.lets_in(rule.action)
end)

--- ufw numbers a profile's entries as one rule.
---@param rules UfwRule[]
---@return integer
local function count(rules)
  local number, entries, positions = #rules, find_by_app(rules, true)
  for index = 2, #entries do
    if positions[index - 1] == positions[index] - 1 and packets.are_same(entries[index], entries[index - 1]) then
      number = number - 1
    end
  end
  return number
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
  local contrary, positions = find_by_verdict(rules, not packets.lets_in(wanted[1].action))
  for index, position in ipairs(positions) do
    for _, rule in ipairs(position >= first and position <= last and wanted or {}) do
      if test(contrary[index], rule) then
        return contrary[index], position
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

---@param args table
---@param rules UfwRule[]
---@param wanted UfwRule[]
---@param ahead UfwRule[] Those that ufw numbers first: for IPv6, the IPv4 rules.
---@return UfwEdit
function edit.plan(args, rules, wanted, ahead)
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
  local is_last = not stays and (position > #others or position > count(others))
  position = is_last and #others + 1 or position
  local cover = find_contrary(others, 1, position - 1, wanted, packets.covers)
  if cover then
    missing(("no packet would reach the rule after `%s`; set `insert = 1` to put it first"):format(words.text(cover)))
  end
  for _, rule in ipairs(wanted) do
    -- ufw knows a rule by its own spelling of an IPv6 network.
    rule.from, rule.to = (old or rule).from, (old or rule).to
    rule.comment = args.comment == nil and old and old.comment or rule.comment
  end
  result.rules = lists.with(others, wanted, position)
  local new = wanted[1]
  if not stays or old.action ~= new.action or old.log ~= new.log or old.comment ~= new.comment then
    local verb = (stays or is_last) and {} or { "insert", tostring(position + count(ahead)) }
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
