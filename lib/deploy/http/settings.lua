-- Addresses and headers as lines of settings for curl or wget. They may hold credentials, so they are no arguments.
local settings = {}

local ESCAPES = { ["\\"] = "\\\\", ['"'] = '\\"', ["\n"] = "\\n", ["\r"] = "\\r" }

--- A line for `curl -K`.
---@param option string
---@param value string
---@return string
function settings.for_curl(option, value)
  return ('%s = "%s"'):format(option, (value:gsub('[\\"\n\r]', ESCAPES)))
end

--- An address, with what none may hold as it stands escaped.
---@param url string
---@return string
function settings.url(url)
  return (url:gsub('[ "\\]', { [" "] = "%20", ['"'] = "%22", ["\\"] = "%5C" }))
end

--- Refuses headers that could not be sent as they are.
---@param headers table?
function settings.check_headers(headers)
  for name, value in pairs(headers or {}) do
    if type(name) ~= "string" or not name:find("^[%w_.-]+$") or not (type(value) == "string" or secret.is(value)) then
      refuse('`headers` is a table of names and text: headers = { Accept = "text/plain" }')
    elseif secret.reveal(value):find("[\0\r\n]") then
      refuse(("the header %s holds a line break"):format(name))
    end
  end
end

--- One line for each header, with its secrets revealed.
---@param headers table?
---@param tool string
---@return string
function settings.headers(headers, tool)
  local lines = {}
  for name, value in pairs(headers or {}) do
    local header = name .. ": " .. secret.reveal(value)
    lines[#lines + 1] = tool == "curl" and settings.for_curl("header", header) or "header = " .. header
  end
  return table.concat(lines, "\n")
end

return settings
