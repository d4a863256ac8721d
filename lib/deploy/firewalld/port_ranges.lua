-- A zone's ports, whose entries are ranges that may overlap.
local ports = require "deploy.network.ports"

local ranges = {}

---@param first integer
---@param last integer
---@param protocol string
---@return string
local function spell(first, last, protocol)
  return ports.spell(first, last) .. "/" .. protocol
end

--- The ends of an entry such as "80-90/tcp", if it is of this protocol.
---@param listed string
---@param protocol string
---@return integer?
---@return integer
local function ends(listed, protocol)
  local range, own = listed:match("^(.*)/(.*)$")
  return ports.range(own == protocol and range or "")
end

local WIDE_OR_NAMED = "others"

--- The plain spelling of an entry that is one port by its number.
---@param listed string
---@return string
local function key_of(listed)
  local protocol = listed:match("[^/]*$")
  local first, last = ends(listed, protocol)
  return first and first == last and spell(first, last, protocol) or WIDE_OR_NAMED
end

local find = lists.finder(key_of)

--- The entries without those that surely have no port of `value`.
---@param held string[]
---@param value string
---@return string[]
function ranges.near(held, value)
  if key_of(value) == WIDE_OR_NAMED then
    return held
  end
  return lists.with(find(held, WIDE_OR_NAMED), (find(held, key_of(value))))
end

--- What is left of the entries without the ports of `value`.
---@param held string[]
---@param value string
---@return string[]
local function without(held, value)
  local protocol, left = value:match("[^/]*$"), json.list {}
  local first, last = ends(value, protocol)
  for _, listed in ipairs(held) do
    local low, high = ends(listed, protocol)
    if not (first and low) or high < first or low > last then
      left[#left + 1] = listed
    else
      left[#left + 1] = low < first and spell(low, first - 1, protocol) or nil
      left[#left + 1] = high > last and spell(last + 1, high, protocol) or nil
    end
  end
  return left
end

--- Only the ports that are lacking are added, so that the opposite edit takes no others away.
---@param args table
---@param zone string
---@param held string[]
---@return FirewalldEdit[]
local function additions(args, zone, held)
  local lacking, edits = { args.value }, {}
  for _, listed in ipairs(held) do
    lacking = without(lacking, listed)
  end
  for index, value in ipairs(lacking) do
    edits[index] = { verb = "add", zone = zone, value = value }
  end
  return edits
end

--- The daemon cuts ports out of a range, and firewall-offline-cmd removes only whole entries.
---@param args table
---@param zone string
---@param held string[]
---@param has_daemon boolean
---@return FirewalldEdit[]
local function removals(args, zone, held, has_daemon)
  local edits, protocol = {}, args.value:match("[^/]*$")
  local first, last = ends(args.value, protocol)
  for _, listed in ipairs(held) do
    local low, high = ends(listed, protocol)
    if not low and listed:match("[^/]*$") == protocol then
      refuse(
        ("the zone %s has the port %s by name, which may be this one; give it there by number"):format(zone, listed)
      )
    elseif first and low and low <= last and high >= first then
      local shared = spell(math.max(low, first), math.min(high, last), protocol)
      edits[#edits + 1] = { verb = "remove", zone = zone, value = has_daemon and shared or listed }
      for _, rest in ipairs(has_daemon and {} or without({ listed }, args.value)) do
        edits[#edits + 1] = { verb = "add", zone = zone, value = rest }
      end
    end
  end
  return edits
end

--- Whether any port of `value` is among the entries.
---@param held string[]
---@param value string
---@return boolean
function ranges.overlap(held, value)
  held = ranges.near(held, value)
  return table.concat(without(held, value), " ") ~= table.concat(held, " ")
end

---@param args table
---@param zone string
---@param held string[]
---@param has_daemon boolean
---@return FirewalldEdit[]
function ranges.edits(args, zone, held, has_daemon)
  held = ranges.near(held, args.value)
  return args.present and additions(args, zone, held) or removals(args, zone, held, has_daemon)
end

---@param held string[]
---@param edit FirewalldEdit
---@return string[]
function ranges.after(held, edit)
  local value = edit.value or ""
  local left = ranges.overlap(held, value) and without(held, value) or held
  return lists.with(left, { edit.verb == "add" and value or nil })
end

return ranges
