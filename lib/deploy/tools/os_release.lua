--- The fields of os-release text that are not empty, without their quotes.
---@param text string
---@return table<string, string>
return function(text)
  local fields = {}
  for line in text:gmatch("[^\r\n]+") do
    local key, value = line:match("^([%w_]+)=(.*)$")
    value = key and (value:match('^"(.*)"$') or value:match("^'(.*)'$") or value)
    if value and value ~= "" then
      fields[key] = value
    end
  end
  return fields
end
