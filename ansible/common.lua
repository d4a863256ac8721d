-- The keywords that say who runs a task, where and in what surroundings, as our common arguments.

local engine = require "ansible.engine"
local frames = require "ansible.frames"
local problems = require "ansible.problems"
local values = require "ansible.values"
local variables = require "ansible.variables"
local runtime = engine.runtime

local common = {}

--- A variable wins over the keyword, and that over `ansible.cfg`.
---@param frame Frame
---@param name string
---@return Data?
local function become_setting(frame, name)
  local node = frame.keywords[name]
  local data = variables.find(frame, "ansible_" .. name) or node and variables.evaluate(frame, node.data)
  return not values.is_absent(data) and data or nil
end

---@param frame Frame
---@param name string
---@return string?
local function become_text(frame, name)
  local data = become_setting(frame, name)
  return data and values.text(data) or host.data["ansible_" .. name]
end

---@param frame Frame
---@param is_delegated boolean
---@return table
local function privilege(frame, is_delegated)
  local switch, outer_method = become_setting(frame, "become"), runtime.scope.settings.method
  local becomes = switch and values.boolean(switch)
  if switch and becomes == nil then
    problems.error(frame.source, "`become` must be true or false")
  elseif not switch and not (outer_method and become_setting(frame, "become_user")) then
    return {}
  end
  local user, login = become_text(frame, "become_user") or "root", variables.find(frame, "ansible_user")
  if becomes == false or not is_delegated and login and values.text(login) == user then
    return { _sudo = false, _doas = false }
  end
  local method = (become_text(frame, "become_method") or outer_method or "sudo"):match("[^.]*$")
  if method == "sudo" then
    local password = variables.find(frame, "ansible_become_password") or variables.find(frame, "ansible_become_pass")
    return {
      _sudo = true,
      _sudo_user = user ~= "root" and user or nil,
      _sudo_password = password and values.text(password),
    }
  elseif method == "doas" then
    return { _doas = true, _doas_user = user }
  elseif method == "su" then
    return { _su_user = user }
  end
  return problems.unsupported(frame.source, ("`become_method: %s`"):format(method), "; it can be sudo, su or doas")
end

---@param frame Frame
---@return table<string, string|Secret>?
local function environment(frame)
  local all = {}
  for _, node in ipairs(frame.environment) do
    local data = values.known(variables.evaluate(frame, node.data))
    if data.kind ~= "map" and not values.is_absent(data) and values.text(data) ~= "" then
      problems.error(node.source, "`environment` must be a mapping")
    end
    for _, name in ipairs(data:keys()) do
      local value = assert(data:get(name))
      local text = values.text(value) or values.text(variables.compute(frame, "value | string", { value = value }))
      all[name] = value:holds_secret() and secret.wrap(text) or text
    end
  end
  return next(all) and all or nil
end

local CONTROLLER = { localhost = true, ["127.0.0.1"] = true, ["::1"] = true }

--- The host that a task runs on, unless that is its own.
---@param frame Frame
---@param entry Entry?
---@return string?
local function target(frame, entry)
  local name = entry and entry.keywords.local_action and "localhost" or frames.text(frame, frame.keywords.delegate_to)
  if CONTROLLER[name] and not runtime.native.host_groups(name) then
    return "@local"
  end
  return name ~= host.name and name ~= "" and name or nil
end

---@param frame Frame
---@param entry Entry? The task, unless it is the gathering of facts.
---@return table
function common.of(frame, entry)
  local own, on = frame.keywords, target(frame, entry)
  local layer = privilege(frame, on ~= nil)
  layer._on, layer._run_once = on, frames.boolean(frame, own.run_once) or nil
  layer._env = entry and environment(frame)
  layer._timeout = frames.number(frame, own.timeout) or tonumber(engine.native.setting "task_timeout" or "")
  if frames.boolean(frame, own.diff) == false then
    layer._diff = false
  end
  return layer
end

--- Runs `body` with these common arguments, and the frame's line as the source of what it calls and reads.
---@param frame Frame
---@param layer table
---@param body function
---@return any ...
function common.within(frame, layer, body, ...)
  local scope = { sources = values.joined({ frame.source }, frame.callers), is_needed = true }
  scope.settings = runtime.within(scope, runtime.inner_settings, "the task", layer)
  return runtime.within(scope, body, ...)
end

return common
