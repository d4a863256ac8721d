-- IPv4 and IPv6 addresses and networks, however they are spelled.
local ip = {}

---@class Network
---@field version 4|6
---@field bytes string The first address.
---@field prefix integer

---@param text string
---@return string?
local function ipv4_bytes(text)
  local bytes = ""
  for _, part in ipairs { text:match("^(%d+)%.(%d+)%.(%d+)%.(%d+)$") } do
    -- Some programs read a leading zero as octal.
    if #part > 3 or part:find("^0.") or tonumber(part) > 255 then
      return nil
    end
    bytes = bytes .. ("B"):pack(tonumber(part, 10))
  end
  return #bytes == 4 and bytes or nil
end

---@param text string Groups with one colon between them.
---@return string?
local function group_bytes(text)
  local bytes = ""
  for group in (text == "" and "" or text .. ":"):gmatch("([^:]*):") do
    local part = group:find("^%x%x?%x?%x?$") and (">I2"):pack(tonumber(group, 16)) or ipv4_bytes(group)
    if not part then
      return nil
    end
    bytes = bytes .. part
  end
  return bytes
end

---@param text string
---@return string?
local function ipv6_bytes(text)
  local before, after = text:match("^(.-)::(.*)$")
  local head, tail = group_bytes(before or text), group_bytes(after or "")
  if text:find("%..*:") then
    return nil
  elseif head and tail and (before and #head + #tail < 16 or not before and #head == 16) then
    return head .. ("\0"):rep(16 - #head - #tail) .. tail
  end
end

---@param bytes string
---@param prefix integer
---@return string
local function masked(bytes, prefix)
  local kept = bytes:sub(1, prefix // 8)
  if #kept < #bytes then
    kept = kept .. string.char(bytes:byte(#kept + 1) & (0xff00 >> prefix % 8))
  end
  return kept .. ("\0"):rep(#bytes - #kept)
end

--- Nil unless the text is an address, or one with a prefix length or an IPv4 netmask.
---@param text string
---@return Network?
function ip.network(text)
  local address, suffix = text:match("^(.-)/(.*)$")
  local bytes = ipv4_bytes(address or text) or ipv6_bytes(address or text)
  if not bytes then
    return nil
  end
  local netmask = suffix and ipv4_bytes(suffix)
  for prefix = #bytes * 8, 0, -1 do
    if not suffix or suffix == tostring(prefix) or netmask and netmask == masked(("\255"):rep(#bytes), prefix) then
      return { version = #bytes == 4 and 4 or 6, bytes = masked(bytes, prefix), prefix = prefix }
    end
  end
end

--- Whether all of `inner` is in `outer`. It is false if either is not an address or a network.
---@param outer string
---@param inner string
---@return boolean
function ip.contains(outer, inner)
  local wide, narrow = ip.network(outer), ip.network(inner)
  return wide ~= nil
    and narrow ~= nil
    and wide.prefix <= narrow.prefix
    and masked(narrow.bytes, wide.prefix) == wide.bytes
end

--- The usual spelling of an address.
---@param bytes string
---@return string
function ip.text(bytes)
  if #bytes == 4 then
    return ("%d.%d.%d.%d"):format(bytes:byte(1, 4))
  end
  local text = (":%x:%x:%x:%x:%x:%x:%x:%x:"):format(string.unpack(">I2I2I2I2I2I2I2I2", bytes))
  for zeros = 8, 2, -1 do
    local from, to = text:find(":" .. ("0:"):rep(zeros), 1, true)
    if from then
      return text:sub(2, from - 1) .. "::" .. text:sub(to + 1, -2)
    end
  end
  return text:sub(2, -2)
end

--- The one spelling that all spellings of an address share, or nil if it is no address.
---@param text string
---@return string?
function ip.canonical(text)
  local bytes = ipv4_bytes(text) or ipv6_bytes(text)
  -- The resolver gives a mapped address to those who ask for IPv4.
  return bytes and ip.text(bytes:match("^" .. ("\0"):rep(10) .. "\255\255(....)$") or bytes)
end

--- /proc/net prints an address as 32-bit words in the processor's byte order.
---@param hex string
---@param machine string As `uname -m` prints it.
---@return string bytes
function ip.from_proc(hex, machine)
  local order = regex.test("^(s390|sparc|ppc(64)?$)", machine) and ">" or "<"
  return (hex:gsub("%x%x%x%x%x%x%x%x", function(word)
    return string.pack(order .. "I4", tonumber(word, 16))
  end))
end

return ip
