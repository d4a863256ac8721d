-- Rules in firewalld's rich language, however they are spelled.
local rich_rule = {}

--- The attributes of each element of a rule, as in `{ source = { address = "10.0.0.1" }, accept = {} }`.
---@param rule string
---@return table<string, table<string, string>>
function rich_rule.parse(rule)
  local elements = { rule = {} }
  local current = elements.rule
  for _, word in ipairs(shlex.split(rule) or { rule }) do
    local name, value = word:match("^([^=]*)=(.*)$")
    if name == "family" or name == "priority" then
      elements.rule[name] = tonumber(value) ~= 0 and tostring(tonumber(value) or value) or nil
    elseif name == "invert" or word:lower() == "not" then
      current.invert = "true"
    elseif name then
      current[name] = name == "mac" and value:upper()
        or name == "value" and value:gsub("^(%d+/[smhd])%l+$", "%1")
        or value
    elseif word ~= "limit" then
      current = word == "rule" and elements.rule or {}
      elements[word] = current
    end
  end
  return elements
end

--- What all spellings of a rule share. firewalld lists one in its own order and with its own quotes.
---@param rule string
---@return string
function rich_rule.key(rule)
  local words = {}
  for element, attributes in pairs(rich_rule.parse(rule)) do
    words[#words + 1] = element
    for name, value in pairs(attributes) do
      words[#words + 1] = ("%s %s=%s"):format(element, name, value)
    end
  end
  table.sort(words)
  return table.concat(words, "\n")
end

return rich_rule
