-- The password hashes of an htpasswd file.

local hashes = {}

local DIGITS = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
local PREFIXES = { apr_md5_crypt = "$apr1$", md5_crypt = "$1$" }
--- The digest's bytes in the order in which MD5 crypt prints them.
local GROUPS = { { 1, 7, 13 }, { 2, 8, 14 }, { 3, 9, 15 }, { 4, 10, 16 }, { 5, 11, 6 }, { 12 } }

---@param hex string
---@return string
local function bytes_of(hex)
  local parts = {}
  for index = 1, #hex // 8 do
    parts[index] = (">I4"):pack(tonumber(hex:sub(index * 8 - 7, index * 8), 16))
  end
  return table.concat(parts)
end

---@param digest string
---@return string
local function printed(digest)
  local text = ""
  for _, group in ipairs(GROUPS) do
    local number = 0
    for _, place in ipairs(group) do
      number = number << 8 | digest:byte(place)
    end
    for digit = 0, #group do
      local place = (number >> 6 * digit & 63) + 1
      text = text .. DIGITS:sub(place, place)
    end
  end
  return text
end

--- A plan and a run ask for each several times.
local made = {}

---@param password string
---@param prefix string
---@param salt string
---@return string
local function md5_crypt(password, prefix, salt)
  local key = prefix .. salt .. "$" .. password
  if made[key] then
    return made[key]
  end
  local mixed = bytes_of(hash.md5(password .. salt .. password)):rep(#password // 16 + 1):sub(1, #password)
  local start, length = password .. prefix .. salt .. mixed, #password
  while length > 0 do
    start, length = start .. (length & 1 == 1 and "\0" or password:sub(1, 1)), length >> 1
  end
  local digest = bytes_of(hash.md5(start))
  for round = 0, 999 do
    local middle = (round % 3 ~= 0 and salt or "") .. (round % 7 ~= 0 and password or "")
    digest = bytes_of(hash.md5(round % 2 == 1 and password .. middle .. digest or digest .. middle .. password))
  end
  made[key] = prefix .. salt .. "$" .. printed(digest)
  return made[key]
end

---@param scheme string
---@param password string
---@param seed string What the salt is made from.
---@return string
function hashes.make(scheme, password, seed)
  if scheme == "ldap_sha1" then
    return "{SHA}" .. base64.encode(bytes_of(hash.sha1(password)))
  end
  return md5_crypt(password, PREFIXES[scheme], printed(bytes_of(hash.sha256(seed))):sub(1, 8))
end

---@param password string
---@param held string
---@return boolean
function hashes.verify(password, held)
  local prefix, salt = held:match("^(%$%w+%$)([^$]*)%$")
  if prefix == PREFIXES.apr_md5_crypt or prefix == PREFIXES.md5_crypt then
    return md5_crypt(password, prefix, salt) == held
  elseif not held:find("^{SHA}") then
    refuse "the user's present hash is of a kind that cannot be checked; remove the entry first"
  end
  return hashes.make("ldap_sha1", password, "") == held
end

return hashes
