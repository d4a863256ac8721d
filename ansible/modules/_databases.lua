-- What the modules of both database servers share.

local databases = {}

--- Ansible's modules take empty text for an argument that is not given.
---@generic T
---@param value T
---@return T?
function databases.filled(value)
  return value and secret.reveal(value) ~= "" and value or nil
end

--- A password is masked from here on, even if the playbook has it as plain text.
---@param value string|Secret|nil
---@return string|Secret|nil
function databases.password(value)
  return value and databases.filled(value) and secret.wrap(value) or value
end

--- The parts between commas, without the blanks around them.
---@param text string?
---@return string[]
function databases.split(text)
  local parts = {}
  for part in (text or ""):gmatch("[^,]+") do
    parts[#parts + 1] = databases.filled(part:match("^%s*(.-)%s*$"))
  end
  return parts
end

return databases
