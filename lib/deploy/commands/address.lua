-- The login in an address, which must reach a tool by another way than its arguments.
local address = {}

--- What a secret address is taken for where no secret is loaded, as in a replay.
address.EXAMPLE = "https://user:password@secret.invalid/"

local PARTS = [[(?is)^(.*?)((?:https?|ftps?)://)([^/\s]*)@([^/\s?#]+)(.*)$]]

---@class Login
---@field origin string The scheme, the host and the port.
---@field host string
---@field user string
---@field password string?

---@param text string
---@return string
local function unescaped(text)
  local plain = text:gsub("%%(%x%x)", function(digits)
    return string.char(tonumber(digits, 16))
  end)
  return plain:find("%c") and refuse("the login in an address cannot hold a control character") or plain
end

--- A word without the login of the first address in it, and that login.
---@param word string
---@return string
---@return Login?
function address.split(word)
  local found = word:find("@", 1, true) and regex.match(PARTS, word)
  if not found then
    return word
  end
  local user, colon, password = found[3]:match("^([^:]*)(:?)(.*)$")
  return found[1] .. found[2] .. found[4] .. found[5],
    {
      origin = (found[2] .. found[4]):lower(),
      host = found[4]:gsub(":%d*$", ""):lower(),
      user = unescaped(user),
      password = colon ~= "" and unescaped(password) or nil,
    }
end

--- Adds a login to those by `place`, where a tool can keep only one for each.
---@param logins table<string, Login>
---@param place string
---@param login Login
function address.add(logins, place, login)
  local other = logins[place] or login
  if other.user ~= login.user or other.password ~= login.password then
    refuse(
      ("two addresses have different logins for %s; give each a call of its own, or put one in `_env`"):format(place)
    )
  end
  logins[place] = login
end

return address
