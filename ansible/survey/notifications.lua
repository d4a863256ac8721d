-- A survey follows each handler that a task could notify.

local engine = require "ansible.engine"
local findings = require "ansible.survey.findings"
local handlers = require "ansible.handlers"
local problems = require "ansible.problems"
local values = require "ansible.values"
local runtime, environment = engine.runtime, engine.environment

local notifications = {}

---@type { name: string, body: function, notifiers: Trail[]?, is_followed: boolean? }[]
local declared = {}

---@param name string
---@param body function
---@return Handler
function environment.handler(name, body)
  declared[#declared + 1] = { name = name, body = body }
  return runtime.handler_of(name, #declared)
end

---@param handle table
local function notify(handle)
  local handler = declared[handle.declaration]
  handler.notifiers = handler.notifiers or {}
  table.insert(handler.notifiers, findings.trail())
end

--- A name that is unknown, on either side, may be any.
---@param frame Frame
function notifications.of_task(frame)
  local problem, handles, missing = problems.catch(handlers.notified, frame)
  for _, handle in ipairs(handles or {}) do
    notify(handle)
  end
  local may_be_named = false
  for _, handler in ipairs((problem or missing) and frame.play.handlers or {}) do
    local name = handler.entry.keywords.name
    if problem or name and name.data.kind == "deferred" then
      may_be_named = true
      notify(handler.handle)
    end
  end
  local is_fatal = values.boolean_setting("error_on_missing_handler", true)
  if missing and is_fatal and not may_be_named then
    findings.note(("%s: it notifies `%s`, and no handler has that name"):format(frame.source, missing), false)
  end
end

--- Each is followed once. A task that notifies it later still joins its `notifiers`.
function notifications.flush()
  for _, handler in ipairs(declared) do
    if handler.notifiers and not handler.is_followed then
      handler.is_followed = true
      local scope = { block = runtime.inner_block { kind = "handler", name = handler.name } }
      scope.waits_on = findings.doubt(handler.name, "if the handler is notified")
      findings.within({ notifiers = handler.notifiers }, runtime.within, scope, handler.body)
      return notifications.flush()
    end
  end
end

-- A handler may use what the tasks below a flush set, so all are followed at the play's end.
environment.flush_handlers = function() end
runtime.flush_notified = environment.flush_handlers

return notifications
