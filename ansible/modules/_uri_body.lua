-- The body of a `uri` task, in its `body_format`.

local values = require "ansible.values"
local variables = require "ansible.variables"

---@param data Data
---@param task AnsibleTask
---@return string
local function escaped(data, task)
  local text = values.text(data) or data.kind == "null" and "" or task:fail("a form's names and values must be text")
  return (
    text:gsub("[^A-Za-z0-9_.~-]", function(byte)
      return byte == " " and "+" or ("%%%02X"):format(byte:byte())
    end)
  )
end

--- From a mapping or a list of pairs. A list of values repeats its name, and null leaves it out.
---@param body Data
---@param task AnsibleTask
---@return string
local function form(body, task)
  local parts = {}
  for _, pair in
    ipairs(
      body.kind == "map" and variables.compute(task.frame, "body.items() | list", { body = body }):items()
        or body:items()
    )
  do
    local name, value = table.unpack(pair:items())
    if #pair:items() ~= 2 then
      task:fail("a form's `body` must be a mapping, or a list of pairs")
    end
    for _, item in ipairs(values.is_absent(value) and {} or value:items()) do
      parts[#parts + 1] = escaped(name, task) .. "=" .. escaped(item, task)
    end
  end
  return table.concat(parts, "&")
end

--- Text is sent as it is in any format.
---@param body Data?
---@param format string
---@param task AnsibleTask
---@return string|Secret|nil
return function(body, format, task)
  if not body then
    return format == "json" and "null" or nil
  end
  local text
  if body.kind == "text" or body.kind == "secret" then
    text = values.text(body)
  elseif format == "json" then
    text = values.text(variables.compute(task.frame, "body | to_json", { body = body }))
  elseif format == "form-urlencoded" then
    text = form(body, task)
  else
    task:fail("a `body` that is not text needs `body_format: json` or `form-urlencoded`")
  end
  return body:holds_secret() and secret.wrap(assert(text)) or text
end
