-- Reads certificates, signing requests, public keys and Diffie-Hellman parameters. It checks no signature; openssl
-- does that. What openssl prints of them differs between its releases, and their DER does not.
local ip = require "deploy.network.ip"

local x509 = {}

local BOOLEAN, UTC_TIME, EXPLICIT_0, EXPLICIT_3, CONSTRUCTED, DNS_NAME, IP_ADDRESS =
  0x01, 0x17, 0xa0, 0xa3, 0x20, 0x82, 0x87

local DAYS_TO_1970 = 719469
local KEY_CERT_SIGN = 0x04

-- Object identifiers, as they are encoded.
local KEY_USAGE, ALTERNATIVE_NAMES, BASIC_CONSTRAINTS = "\x55\x1d\x0f", "\x55\x1d\x11", "\x55\x1d\x13"
local EXTENSION_REQUEST = "\x2a\x86\x48\x86\xf7\x0d\x01\x09\x0e"
local ATTRIBUTES = {
  ["\x55\x04\x03"] = "CN",
  ["\x55\x04\x06"] = "C",
  ["\x55\x04\x07"] = "L",
  ["\x55\x04\x08"] = "ST",
  ["\x55\x04\x0a"] = "O",
  ["\x55\x04\x0b"] = "OU",
  ["\x2a\x86\x48\x86\xf7\x0d\x01\x09\x01"] = "emailAddress",
}
local KEY_TYPES = {
  ["\x2a\x86\x48\x86\xf7\x0d\x01\x01\x01"] = "rsa",
  ["\x2a\x86\x48\xce\x3d\x02\x01"] = "ecdsa",
  ["\x2b\x65\x70"] = "ed25519",
}
local CURVE_BITS =
  { ["\x2a\x86\x48\xce\x3d\x03\x01\x07"] = 256, ["\x2b\x81\x04\x00\x22"] = 384, ["\x2b\x81\x04\x00\x23"] = 521 }

---@class DerItem
---@field tag integer
---@field body string
---@field whole string
---@field [integer] DerItem What it holds, if it is constructed.

--- It raises an error unless the bytes are whole items.
---@param bytes string
---@return DerItem[]
local function decode(bytes)
  local items, at = {}, 1
  while at <= #bytes do
    local tag, size, start = string.unpack("BB", bytes, at)
    if size > 127 then
      size, start = string.unpack(">I" .. size - 128, bytes, start)
    end
    local body = bytes:sub(start, start + size - 1)
    assert(#body == size)
    local item = tag & CONSTRUCTED ~= 0 and decode(body) or {} --[[@as table]]
    item.tag, item.body, item.whole = tag, body, bytes:sub(at, start + size - 1)
    items[#items + 1], at = item, start + size
  end
  return items
end

---@param label string
---@param encoded string Base64 on one line.
---@return string
function x509.pem(label, encoded)
  local lines = { "-----BEGIN " .. label .. "-----" }
  for at = 1, #encoded, 64 do
    lines[#lines + 1] = encoded:sub(at, at + 63)
  end
  return table.concat(lines, "\n") .. "\n-----END " .. label .. "-----\n"
end

---@param integer DerItem
---@return integer
local function bit_length(integer)
  local bytes = integer.body:gsub("^\0", "")
  return (#bytes - 1) * 8 + math.floor(math.log(bytes:byte(), 2)) + 1
end

---@param item DerItem
---@return table
local function public_key(item)
  local key = { type = KEY_TYPES[item[1][1].body] or "other" }
  key.public_key = x509.pem("PUBLIC KEY", base64.encode(item.whole))
  if key.type == "rsa" then
    key.bits = bit_length(decode(item[2].body:sub(2))[1][1])
  elseif key.type == "ecdsa" then
    key.bits = CURVE_BITS[item[1][2].body]
  end
  return key
end

---@param item DerItem
---@return string
local function distinguished_name(item)
  local parts = {}
  for _, set in ipairs(item) do
    for _, pair in ipairs(set) do
      parts[#parts + 1] = (ATTRIBUTES[pair[1].body] or "other") .. "=" .. pair[2].body
    end
  end
  return table.concat(parts, ", ")
end

---@param item DerItem
---@return integer
local function epoch(item)
  local century = item.tag ~= UTC_TIME and "" or item.body < "50" and "20" or "19"
  local year, month, day, hour, minute, second = (century .. item.body):match("^(....)(..)(..)(..)(..)(..)Z$")
  -- Years are counted from March, so that a leap day is the last of its year.
  local months = tonumber(year) * 12 + tonumber(month) - 3
  local years = months // 12
  local days = years * 365 + years // 4 - years // 100 + years // 400 + (months % 12 * 153 + 2) // 5 + tonumber(day)
  return math.floor((((days - DAYS_TO_1970) * 24 + tonumber(hour)) * 60 + tonumber(minute)) * 60 + tonumber(second))
end

---@param extensions DerItem[]?
---@param identifier string
---@return DerItem|table
local function extension(extensions, identifier)
  for _, each in ipairs(extensions or {}) do
    if each[1].body == identifier then
      return decode(each[#each].body)[1]
    end
  end
  return {}
end

---@param extensions DerItem[]?
---@return string[]
local function names(extensions)
  local list = json.list {}
  for index, name in ipairs(extension(extensions, ALTERNATIVE_NAMES)) do
    list[index] = name.tag == IP_ADDRESS and ip.text(name.body)
      or name.tag == DNS_NAME and name.body:lower()
      or "other:" .. name.body:gsub("[^!-~]", "")
  end
  return list
end

---@param item DerItem
---@return table
local function certificate(item)
  local fields = { table.unpack(item[1], item[1][1].tag == EXPLICIT_0 and 2 or 1) }
  local extensions = fields[#fields].tag == EXPLICIT_3 and fields[#fields][1] or nil
  local flag = extension(extensions, BASIC_CONSTRAINTS)[1]
  local usage = extension(extensions, KEY_USAGE)
  return {
    issuer = distinguished_name(fields[3]),
    starts = epoch(fields[4][1]),
    expires = epoch(fields[4][2]),
    subject = distinguished_name(fields[5]),
    public_key = public_key(fields[6]).public_key,
    names = names(extensions),
    -- The first version of the format has no extensions, and openssl takes its roots for authorities.
    authority = flag and flag.tag == BOOLEAN and flag.body ~= "\0"
      or item[1][1].tag ~= EXPLICIT_0 and fields[3].whole == fields[5].whole,
    key_cert_sign = ((usage.body or ""):byte(2) or 0) & KEY_CERT_SIGN ~= 0,
    pem = x509.pem("CERTIFICATE", base64.encode(item.whole)),
  }
end

---@param item DerItem
---@return table
local function request(item)
  local extensions
  for _, attribute in ipairs(item[1][4] or {}) do
    extensions = attribute[1].body == EXTENSION_REQUEST and attribute[2][1] or extensions
  end
  return {
    subject = distinguished_name(item[1][2]),
    public_key = public_key(item[1][3]).public_key,
    names = names(extensions),
    pem = x509.pem("CERTIFICATE REQUEST", base64.encode(item.whole)),
  }
end

--- What `read` makes of each PEM block; nothing at all if one is damaged.
---@param text string
---@param label string
---@param read fun(item: DerItem): table
---@return table[]
local function read_blocks(text, label, read)
  local list = {}
  for encoded, after in text:gmatch("BEGIN [NEW ]*" .. label .. "%-%-%-%-%-([^-]*)%-*(%u?%u?%u?)") do
    local is_whole, value = pcall(function()
      return read(decode(assert(base64.decode(encoded)))[1])
    end)
    if not is_whole or after ~= "END" then
      return {}
    end
    list[#list + 1] = value
  end
  return list
end

--- The first certificate, with those that follow it as its `chain`.
---@param text string
---@return table?
function x509.certificate(text)
  local list = read_blocks(text, "CERTIFICATE", certificate)
  return list[1] and merge(list[1], { chain = json.list { table.unpack(list, 2) } })
end

---@param text string
---@return table?
function x509.request(text)
  return read_blocks(text, "CERTIFICATE REQUEST", request)[1]
end

---@param text string
---@return table?
function x509.public_key(text)
  return read_blocks(text, "PUBLIC KEY", public_key)[1]
end

---@param text string
---@return table?
function x509.dh_parameters(text)
  return read_blocks(text, "DH PARAMETERS", function(item)
    assert(item[2], "no generator")
    return { bits = bit_length(item[1]), pem = x509.pem("DH PARAMETERS", base64.encode(item.whole)) }
  end)[1]
end

return x509
