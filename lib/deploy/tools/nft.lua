-- Reading a table as `nft -s list table` prints it.
local nft = {}

---@class NftSet
---@field type string
---@field is_dynamic boolean It has the flag `dynamic` or `timeout`, or a rule adds to it.
---@field elements string[]

---@class NftTable
---@field lines string[] Each rule, setting and element, after the name of what holds it. Dynamic elements are left out.
---@field chains table<string, string[]>
---@field sets table<string, NftSet> Maps too.

nft.FAMILIES = { "inet", "ip", "ip6", "arp", "bridge", "netdev" }

--- The parts of a list, which has commas between them.
---@param text string Without its braces.
---@return string[]
function nft.items(text)
  local items = json.list {}
  for index, found in ipairs(regex.find_all([[(?:"[^"]*"|[^,"\s])(?:"[^"]*"|[^,"])*]], text)) do
    items[index] = found[0]:match("^(.-)%s*$")
  end
  return items
end

--- An element without its timeout, counter or value.
---@param element string
---@return string
function nft.key(element)
  local found = regex.match([[\A(?:"[^"]*"|\S+)(?: \. (?:"[^"]*"|\S+))*]], element)
  return found and found[0] or element
end

--- Adds what a chain, a set or another object holds.
---@param found NftTable
---@param head string Such as "chain input".
---@param body string
---@param filled table<string, boolean> The sets that rules add to.
local function add_object(found, head, body, filled)
  local kind, name = head:match("^(%S+) (.*)$")
  local before, elements = body:match("^(.*)\n\t\telements = {(.*)}%s*$")
  local lines = json.list {}
  for line in (before or body):gmatch("[^\t\n][^\n]*") do
    -- Newer releases say how full a set is.
    lines[#lines + 1] = line:gsub("^(size %d+)%s+# count %d+$", "%1")
  end
  local shown = table.move(lines, 1, #lines, 1, {})
  if kind == "chain" then
    found.chains[name] = lines
  elseif kind == "set" or kind == "map" then
    local set = { type = lines[1], elements = nft.items(elements or "") }
    set.is_dynamic = filled[name] or regex.test([[(?m)^\t\t(flags \S*(dynamic|timeout)|timeout )]], before or body)
    table.sort(set.elements)
    table.move(set.elements, 1, set.is_dynamic and 0 or #set.elements, #shown + 1, shown)
    found.sets[name] = set
  end
  table.insert(found.lines, head)
  for _, line in ipairs(shown) do
    table.insert(found.lines, head .. ": " .. line)
  end
end

---@param listing string
---@return NftTable
function nft.parse(listing)
  local found, head, body = { lines = json.list {}, chains = {}, sets = {} }, nil, {}
  local filled = {}
  for _, match in ipairs(regex.find_all([[\b(?:add|update) @(\S+) \{]], listing)) do
    filled[match[1]] = true
  end
  for line in listing:gmatch("[^\n]+") do
    if head and line == "\t}" then
      add_object(found, head, "\n" .. table.concat(body, "\n"), filled)
      head = nil
    elseif head then
      body[#body + 1] = line
    elseif line:find("^\t.* {$") then
      head, body = line:sub(2, -3), {}
    elseif line:find("^\t") then
      table.insert(found.lines, line:sub(2))
    end
  end
  return found
end

--- It is the same for tables that differ only in counters and dynamic elements.
---@param found NftTable
---@return string
function nft.digest(found)
  return hash.sha256(table.concat(found.lines, "\n"))
end

return nft
