-- SHA-crypt with SHA-256. MySQL's salt has 20 bytes, which crypt(3) and its libraries would cut to 16.

local ALPHABET = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

---@param text string
---@return string
local function digest(text)
  local a, b, c, d = string.unpack("c16c16c16c16", hash.sha256(text) --[[@as string]])
  return string.pack(">i8i8i8i8", tonumber(a, 16), tonumber(b, 16), tonumber(c, 16), tonumber(d, 16))
end

---@param bytes string
---@param length integer
---@return string
local function repeated(bytes, length)
  return bytes:rep(length // #bytes + 1):sub(1, length)
end

--- The format's own base64, which takes the bytes in a rotating order.
---@param bytes string
---@return string
local function encode(bytes)
  local letters = {}
  for group = 0, 10 do
    local value = group == 10 and bytes:byte(32) << 8 | bytes:byte(31) or 0
    for place = 0, group < 10 and 2 or -1 do
      value = value << 8 | bytes:byte((group * 21 + place * 10) % 30 + 1)
    end
    for shift = 0, group < 10 and 18 or 12, 6 do
      letters[#letters + 1] = string.char(ALPHABET:byte((value >> shift & 63) + 1))
    end
  end
  return table.concat(letters)
end

--- The 43 characters that follow the salt.
---@param password string
---@param salt string
---@param rounds integer
---@return string
local function crypt(password, salt, rounds)
  local alternate = digest(password .. salt .. password)
  local start, bits = password .. salt .. repeated(alternate, #password), #password
  while bits > 0 do
    start, bits = start .. (bits & 1 == 1 and alternate or password), bits >> 1
  end
  local last = digest(start)
  local key = repeated(digest(password:rep(#password)), #password)
  local mix = repeated(digest(salt:rep(16 + last:byte())), #salt)
  for round = 0, rounds - 1 do
    local middle = (round % 3 ~= 0 and mix or "") .. (round % 7 ~= 0 and key or "")
    last = digest(round & 1 == 1 and key .. middle .. last or last .. middle .. key)
  end
  return encode(last)
end

--- An operation is planned several times, and each hash takes thousands of rounds.
---@type table<string, string>
local known = {}

---@param password string
---@param salt string
---@param rounds integer
---@return string
return function(password, salt, rounds)
  local key = rounds .. "$" .. salt .. password
  known[key] = known[key] or crypt(password, salt, rounds)
  return known[key]
end
