local conditions = require "ansible.conditions"
local engine = require "ansible.engine"
local problems = require "ansible.problems"
local values = require "ansible.values"

--- Braces around all of `that` may give a list.
---@param that table
---@param frame Frame
---@return YamlNode[]
local function nodes_of(that, frame)
  local list = conditions.in_braces(frame, that)
  if not list or list.kind ~= "list" then
    return conditions.of(that)
  end
  local nodes = {}
  for index, item in ipairs(list:items()) do
    local data = conditions.of_value(values.known(item), that.source)
    nodes[index] = { source = that.source, data = data, written = values.boolean(data) }
  end
  return nodes
end

return ansible.module {
  summary = "Fail the host unless conditions hold.",
  differences = { "Success prints nothing." },
  args = {
    that = { "unevaluated", required = true },
    fail_msg = { "str", aliases = { "msg" } },
    success_msg = { "str", default = "All assertions passed" },
    quiet = { "bool" },
  },
  reads_only = true,
  run = function(args, task)
    local that = args.that.node or { source = args.that.source, written = args.that.text, data = engine.native.data "" }
    local holds, detail = conditions.test(task.frame, nodes_of(that, task.frame))
    if holds == nil then
      problems.unknown(assert(detail))
    elseif not holds then
      local fields = { assertion = detail, evaluated_to = false, msg = args.fail_msg or "Assertion failed" }
      task:fail(args.fail_msg or ("`%s` is false"):format(detail), fields)
    end
    return { msg = args.success_msg }
  end,
}
