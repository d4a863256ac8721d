-- `when` and its relatives: true, false, or in a plan unknown.

local engine = require "ansible.engine"
local problems = require "ansible.problems"
local state = require "ansible.state"
local values = require "ansible.values"
local variables = require "ansible.variables"

local conditions = {}

--- One condition, or each of a list.
---@param node YamlNode?
---@return YamlNode[]
function conditions.of(node)
  return node and (node.data.kind == "list" and node:items() or { node }) or {}
end

--- The value of a condition that has braces around all of it, which Ansible still takes.
---@param frame Frame
---@param node YamlNode
---@return Data?
function conditions.in_braces(frame, node)
  local whole = type(node.written) == "string" and node.written:match("^%s*{{(.*)}}%s*$")
  if whole and not whole:find("{{", 1, true) then
    return variables.evaluate(frame, engine.native.expression(node.source, whole, true))
  end
end

--- Ansible takes a text that comes out of such braces for a condition in its turn. We cannot tell a playbook's text
--- from a host's, which must never be evaluated.
---@param data Data
---@param source string
---@return Data
function conditions.of_value(data, source)
  local text = (data.kind == "text" or data.kind == "secret") and values.text(data)
  if text and not engine.runtime.contains({ "true", "True", "false", "False" }, text) then
    problems.unsupported(source, "a condition in `{{ }}` that gives text", "; write it without the braces")
  end
  return text and engine.native.data(text:lower() == "true") or data
end

--- Ansible still takes braces inside a condition's quoted texts.
---@param text string
---@param source string
---@return string
local function without_braces(text, source)
  local parts, place = {}, 1
  while true do
    local start, _, mark = text:find("(['\"])", place)
    parts[#parts + 1] = text:sub(place, start and start - 1)
    if parts[#parts]:find("{{", 1, true) then
      problems.error(source, "a condition is Jinja already, so remove the `{{ }}` in it")
    elseif not start then
      return table.concat(parts)
    end
    local finish = start + 1
    while finish < #text and text:sub(finish, finish) ~= mark do
      finish = text:match("^{{.-}}()", finish) or finish + (text:sub(finish, finish) == "\\" and 2 or 1)
    end
    local quoted, tags = text:sub(assert(start), finish):gsub("{{(.-)}}", mark .. " ~ (%1) ~ " .. mark)
    parts[#parts + 1], place = tags > 0 and "(" .. quoted .. ")" or quoted, finish + 1
  end
end

---@param frame Frame
---@param node YamlNode
---@return boolean? verdict
---@return string? cause
local function test_one(frame, node)
  local written, data, value = node.written, node.data, conditions.in_braces(frame, node)
  if value then
    data = conditions.of_value(value, node.source)
  elseif data.kind == "null" or written == "" then
    return true
  elseif type(written) == "boolean" then
    return written
  elseif type(written) == "string" then
    local text = written:find("{{", 1, true) and without_braces(written, node.source) or written
    data = engine.native.expression(node.source, text, true)
  elseif written == nil then
    problems.error(node.source, "a condition must be text; put quotes around one that holds `: `")
  end
  local answer = variables.ask(frame, { "truth", data })
  if answer.kind == "unknown" then
    return nil, values.cause(answer)
  end
  local truth = answer:plain()
  if not truth.is_boolean then
    local why = "this condition is not true or false, which ansible-core 2.19 refuses; it counts as true unless it is "
    engine.runtime.native.warn(node.source .. ": " .. why .. "empty or zero")
  end
  return truth.is_true
end

--- Whether any names a result, or a variable or fact that a task has set.
---@param nodes YamlNode[]
---@return boolean
function conditions.follow_tasks(nodes)
  for _, node in ipairs(nodes) do
    for name in tostring(node.written):gmatch("[%w_]+") do
      if state.from_tasks[name] then
        return true
      end
    end
  end
  return false
end

--- Whether all hold. Below one that is unknown, the next may fail only because it would not be reached.
---@param frame Frame
---@param nodes YamlNode[]
---@return boolean? verdict Nil if only execution can tell.
---@return string? detail The line that it waits on, or else the condition that is false.
function conditions.test(frame, nodes)
  local waits_on
  for _, node in ipairs(nodes) do
    local problem, verdict, cause = problems.catch(test_one, frame, node)
    if problem and not (waits_on and problem.kind == "error") then
      error(problem, 0)
    elseif verdict == false then
      return false, node.written
    elseif cause and not waits_on then
      waits_on, frame = cause, engine.runtime.extend(frame, { waits_on = cause })
    end
  end
  return not waits_on or nil, waits_on
end

return conditions
