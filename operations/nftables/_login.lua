-- Whether a table surely shuts out a new login. A rule that is not understood may or may not match, and so never
-- causes a refusal by itself.
local ip = require "deploy.network.ip"
local nft = require "deploy.tools.nft"

local SELECTOR = [[(?:tcp|udp|th) [sd]port|ip6? [sd]addr|ct state|[io]if(?:name)?|meta l4proto|meta nfproto]]
  .. [[|ip protocol|ip6 nexthdr|icmp(?:v6)? type]]
local MATCH = [[\A(]] .. SELECTOR .. [[) (!= |vmap )?(\{[^{}]*\}|"[^"]*"|[\w@][^\s]*)(?: |\z)(.*)]]
local NO_EFFECT = [[ comment "[^"]*"\z|\bcounter( name "[^"]*")? ?|\blog( prefix "[^"]*"| (level|group|flags) \S+)* ?]]
local VERDICT = [[\A(.*?) ?\b(accept|drop|reject|return|jump|goto|queue|vmap)\b ?(.*)\z]]

--- Whether one value of a match stands for the packet's. Nil if that is not known.
---@param item string
---@param value string|integer
---@return boolean?
local function is_value(item, value)
  local low, high = item:match("^(%d+)%-?(%d*)$")
  if type(value) == "number" then
    return low and tonumber(low) <= value and value <= tonumber(high ~= "" and high or low)
  end
  ---@cast value string
  if ip.network(value) then
    return ip.network(item) and ip.contains(item, value)
  end
  local name = item:gsub('"', "")
  return name == value or name:sub(-1) == "*" and value:sub(1, #name - 1) == name:sub(1, -2)
end

--- The item of a list or a set that the value is in, or false. Nil if that is not known.
---@param found NftTable
---@param operand string
---@param value string|integer
---@return string|false|nil
local function find_item(found, operand, value)
  local set = found.sets[operand:match("^@(.*)")]
  ---@type false|nil
  local otherwise = false
  for _, item in ipairs(set and set.elements or nft.items(operand:match("^{(.*)}$") or operand)) do
    local is_it = is_value(nft.key(item), value)
    if is_it then
      return item
    elseif is_it == nil then
      otherwise = nil
    end
  end
  return otherwise
end

--- What a rule does with the packet, and whether it surely does.
---@param found NftTable
---@param rule string
---@param packet table
---@return string? verdict
---@return string? chain
---@return boolean? is_sure
local function verdict_of(found, rule, packet)
  local rest, is_sure = regex.replace(NO_EFFECT, rule, ""), true
  local match = regex.match(MATCH, rest)
  while match and not regex.test([[\A[.&/|] ]], match[4]) do
    local value = packet[match[1]]
    local item = value and find_item(found, match[3], value)
    if value == nil or match[2] == "!= " and item or match[2] ~= "!= " and value and item == false then
      return nil
    end
    is_sure = is_sure and value and item ~= nil
    rest = match[2] == "vmap " and (item and item:match(" : (.*)$") or "vmap") or match[4]
    match = regex.match(MATCH, rest)
  end
  local parts = regex.match(VERDICT, rest)
  return parts and parts[2], parts and parts[3], parts and is_sure and parts[1] == ""
end

--- Whether the chain may accept the packet, and whether the packet may come to its end.
---@param found NftTable
---@param chain string
---@param packet table
---@return boolean may_accept
---@return boolean may_return
local function follow(found, chain, packet)
  local may_return = false
  for _, rule in ipairs(found.chains[chain]) do
    local verdict, target, is_sure = verdict_of(found, rule:find("^type ") and "" or rule, packet)
    local accepts, returns = verdict == "accept" or verdict == "queue" or verdict == "vmap", verdict == "return"
    if verdict == "jump" or verdict == "goto" then
      accepts, returns = true, true
      if target and found.chains[target] then
        accepts, returns = follow(found, target, packet)
      end
    end
    may_return = may_return or returns and verdict ~= "jump"
    if accepts or verdict and is_sure and not (verdict == "jump" and returns) then
      return accepts, may_return
    end
  end
  return false, true
end

--- The packet that opens the connection, or the answer to it, by nft's selectors. False is a value that is not known.
---@param login table
---@param hook "input"|"output"
---@return table
local function packet_of(login, hook)
  local own, other, way, state = "d", "s", "iif", "new"
  if hook == "output" then
    own, other, way, state = "s", "d", "oif", "established"
  end
  local network = login.version == 4 and "ip" or "ip6"
  local packet = { ["ct state"] = state, ["meta l4proto"] = "tcp", ["meta nfproto"] = "ipv" .. login.version }
  packet[login.version == 4 and "ip protocol" or "ip6 nexthdr"] = "tcp"
  packet[way], packet[way .. "name"] = login.interface, login.interface
  packet[("%s %saddr"):format(network, own)] = login.address
  packet[("%s %saddr"):format(network, other)] = login.client
  for _, header in ipairs { "tcp", "th" } do
    packet[("%s %sport"):format(header, own)] = login.port
    packet[("%s %sport"):format(header, other)] = login.client_port
  end
  return packet
end

--- The name of a chain that stops the login's packets.
---@param family string
---@param found NftTable
---@param login table
---@return string?
return function(family, found, login)
  if family ~= "inet" and family ~= (login.version == 4 and "ip" or "ip6") or found.lines[1] == "flags dormant" then
    return nil
  end
  for _, line in ipairs(found.lines) do
    local chain, hook, policy = line:match("^chain (%S+): type filter hook (%a+) .*policy (%a+);$")
    if hook == "input" or hook == "output" then
      local may_accept, may_return = follow(found, chain, packet_of(login, hook))
      if not (may_accept or may_return and policy == "accept") then
        return chain
      end
    end
  end
end
