-- The public SSH keys that a script gives to an operation.
local fault_in = require "deploy.accounts.key_check"
local parse = require "deploy.accounts.authorized_key"

local BYTE_ORDER_MARK = "\u{FEFF}"

--- Patterns for what is often given in place of a public key, each with what to do.
local MISTAKES = {
  { "^%-%-%-%- BEGIN SSH2", "it is in PuTTY's format; convert it with `ssh-keygen -i`" },
  { "PRIVATE KEY", "it is a private key; give the .pub file" },
  { "\0", "it is UTF-16; save it as UTF-8" },
  { "\u{A0}", "it has a no-break space; copy it again as plain text" },
  { "^https?://", "addresses are not fetched; save the keys in a file" },
}

---@param text string
---@return string
local function advice_on(text)
  for _, mistake in ipairs(MISTAKES) do
    if text:find(mistake[1]) then
      return "; " .. mistake[2]
    end
  end
  return ""
end

--- Each item is one or more lines, or a file on the controller.
---@param items (string|number)[]
---@param argument string Its name, for errors.
---@return Key[]
return function(items, argument)
  local list = {}
  for index, item in ipairs(items) do
    local text = tostring(item):gsub(BYTE_ORDER_MARK, "")
    local source = ("item %d of `%s`"):format(index, argument)
    if not text:find("[\r\n]") and not parse(text) then
      local file = io.open(text)
        or refuse(("%s is neither a public key nor a file: %s%s"):format(source, text:sub(1, 60), advice_on(text)))
      source, text = text, file:read("a"):gsub(BYTE_ORDER_MARK, "")
    end
    for line in text:gmatch("[^\r\n]+") do
      if not line:find("^%s*#") and line:find("%S") then
        local entry = parse(line:match("^%s*(.-)%s*$"))
          or refuse(source .. " holds a line that is no public key" .. advice_on(line))
        local fault = fault_in(entry)
        list[#list + 1] = fault and refuse(("a key in %s %s"):format(source, fault)) or entry
      end
    end
  end
  return list
end
