-- Just enough of OpenPGP (RFC 9580) to tell which public keys a file holds, so that the host needs no gpg.
local openpgp = {}

local PUBLIC_KEY, PUBLIC_SUBKEY = 6, 14
local ARMOR = "%-%-%-%-%-BEGIN PGP PUBLIC KEY BLOCK%-%-%-%-%-(.-)%-%-%-%-%-END PGP PUBLIC KEY BLOCK"

---@class PublicKey
---@field fingerprints string[] The key's own, then its subkeys'.
---@field bytes string All its packets.

---@param text string
---@return string?
local function dearmor(text)
  local parts = {}
  for block in text:gmatch(ARMOR) do
    local bytes = base64.decode((block:gsub("[^\n]*:[^\n]*", ""):gsub("\n%s*=[%w+/][%w+/][%w+/][%w+/]", "")))
    if not bytes then
      return nil
    end
    parts[#parts + 1] = bytes
  end
  return table.concat(parts)
end

---@param bytes string
---@param at integer
---@return integer? tag
---@return integer start Of the body.
---@return integer length
local function header(bytes, at)
  local padded = bytes:sub(at, at + 5) .. ("\0"):rep(5)
  local first, second, third = padded:byte(1, 3)
  if first & 0xC0 == 0x80 and first & 3 < 3 then
    local size = 1 << (first & 3)
    return first >> 2 & 15, at + 1 + size, (string.unpack(">I" .. size, padded, 2))
  elseif first < 0xC0 or (second >= 224 and second < 255) then
    return nil, at, 0
  elseif second < 192 then
    return first & 63, at + 2, second
  elseif second < 224 then
    return first & 63, at + 3, (second - 192 << 8) + third + 192
  end
  return first & 63, at + 6, (string.unpack(">I4", padded, 3))
end

---@param body string
---@return string
local function fingerprint(body)
  if body:byte() == 6 then
    return hash.sha256(string.pack(">Bs4", 0x9B, body)):upper()
  end
  return hash.sha1(string.pack(">BI2", 0x99, #body & 0xFFFF) .. body):upper()
end

--- The keys in a keyring, armored or not. Nil if it is something else.
---@param text string
---@return PublicKey[]?
function openpgp.keys(text)
  local bytes = text:find(ARMOR) and dearmor(text) or text
  local keys, at, key_start = {}, 1, 1
  while at <= #bytes do
    local tag, start, length = header(bytes, at)
    if not tag or start + length > #bytes + 1 or (#keys == 0 and tag ~= PUBLIC_KEY) then
      return nil
    elseif tag == PUBLIC_KEY then
      keys[#keys + 1], key_start = { fingerprints = {} }, at
    end
    at = start + length
    if tag == PUBLIC_KEY or tag == PUBLIC_SUBKEY then
      table.insert(keys[#keys].fingerprints, fingerprint(bytes:sub(start, at - 1)))
    end
    keys[#keys].bytes = bytes:sub(key_start, at - 1)
  end
  return #keys > 0 and keys or nil
end

--- The armor's CRC-24, which is optional to the standard but not to rpm and gpg.
---@param bytes string
---@return string
local function checksum(bytes)
  local crc = 0xB704CE
  for position = 1, #bytes do
    crc = crc ~ (bytes:byte(position) << 16)
    for _ = 1, 8 do
      crc = crc & 0x800000 == 0 and crc << 1 or (crc << 1) ~ 0x1864CFB
    end
  end
  return base64.encode(string.pack(">I3", crc))
end

---@param keys PublicKey[]
---@param armored boolean?
---@return string
function openpgp.keyring(keys, armored)
  local parts = {}
  for position, key in ipairs(keys) do
    parts[position] = key.bytes
  end
  local bytes = table.concat(parts)
  if not armored then
    return bytes
  end
  local lines = base64.encode(bytes):gsub(("."):rep(64), "%0\n"):gsub("\n$", "")
  return ("-----BEGIN PGP PUBLIC KEY BLOCK-----\n\n%s\n=%s\n-----END PGP PUBLIC KEY BLOCK-----\n"):format(
    lines,
    checksum(bytes)
  )
end

--- Checks key ids or fingerprints, and gives them in capitals without `0x` or spaces.
---@param given any[]?
---@return string[]?
function openpgp.ids(given)
  local ids = {}
  for position, id in ipairs(given or {}) do
    ids[position] = tostring(id):gsub("^0[xX]", ""):gsub(" ", ""):upper()
    if not regex.test("^([0-9A-F]{8}){1,8}$", ids[position]) then
      refuse(("`keyid` must be a key's fingerprint or id in hexadecimal, not %q"):format(id))
    end
  end
  return #ids > 0 and ids or nil
end

--- Sorts keys by whether one of `ids` names them or a subkey.
---@param keys PublicKey[]
---@param ids string[]
---@return PublicKey[] named
---@return PublicKey[] others
---@return string? lacking An id that names none.
function openpgp.select(keys, ids)
  local named, others, found = {}, {}, {}
  for _, key in ipairs(keys) do
    local list = others
    for _, id in ipairs(ids) do
      if (table.concat(key.fingerprints, " ") .. " "):find(id .. " ", 1, true) then
        list, found[id] = named, true
      end
    end
    list[#list + 1] = key
  end
  for _, id in ipairs(ids) do
    if not found[id] then
      return named, others, id
    end
  end
  return named, others
end

--- The keys in `text`, which came from `src`; with `ids`, those alone.
---@param src string
---@param text string
---@param ids string[]?
---@return PublicKey[]
function openpgp.expect(src, text, ids)
  local keys = openpgp.keys(text) or refuse(src .. " holds no OpenPGP public key")
  local named, _, lacking = openpgp.select(keys, ids or {})
  if lacking then
    refuse(("%s does not hold the key %s; its first is %s"):format(src, lacking, keys[1].fingerprints[1]))
  end
  return ids and named or keys
end

return openpgp
