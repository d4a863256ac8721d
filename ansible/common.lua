-- The keywords that say who runs a task, where and in what surroundings, as our common arguments.

local delegation = require "ansible.delegation"
local engine = require "ansible.engine"
local frames = require "ansible.frames"
local problems = require "ansible.problems"
local progress = require "ansible.progress"
local values = require "ansible.values"
local variables = require "ansible.variables"
local runtime = engine.runtime

local common = {}

--- A variable wins over the keyword, and that over `ansible.cfg`.
---@param frame Frame
---@param name string
---@param delegate string?
---@return Data?
local function become_setting(frame, name, delegate)
  local node = frame.keywords[name]
  local data = delegation.variable(frame, "ansible_" .. name, delegate) or node and variables.evaluate(frame, node.data)
  return not values.is_absent(data) and data or nil
end

---@param frame Frame
---@param name string
---@param delegate string?
---@return string?
local function become_text(frame, name, delegate)
  local data = become_setting(frame, name, delegate) or delegation.of_inventory("ansible_" .. name, delegate)
  return data and values.text(data)
end

--- Where Ansible knows it. On the controller it is the user who runs us, whatever the variables say.
---@param frame Frame
---@param delegate string?
---@param on string?
---@return string|false|nil
local function login_of(frame, delegate, on)
  if delegation.is_controller(on) then
    return delegation.in_use(on or host.name, "user")
  end
  local named = delegation.variable(frame, "ansible_user", delegate)
  return named and values.text(named)
end

---@param frame Frame
---@param delegate string?
---@param on string?
---@return table
local function privilege(frame, delegate, on)
  local switch, outer_method = become_setting(frame, "become", delegate), runtime.scope.settings.method
  local becomes = switch and values.boolean(switch)
  if switch and becomes == nil then
    problems.error(frame.source, "`become` must be true or false")
  elseif not switch and not (outer_method and become_setting(frame, "become_user", delegate)) then
    return {}
  end
  local user = become_text(frame, "become_user", delegate) or "root"
  if becomes == false or login_of(frame, delegate, on) == user then
    return { _sudo = false, _doas = false }
  end
  local method = (become_text(frame, "become_method", delegate) or outer_method or "sudo"):match("[^.]*$")
  if method == "sudo" then
    local password = delegation.variable(frame, "ansible_become_password", delegate)
      or delegation.variable(frame, "ansible_become_pass", delegate)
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
      local text = variables.text(frame, value)
      all[name] = value:holds_secret() and secret.wrap(text) or text
    end
  end
  return next(all) and all or nil
end

---@param frame Frame
---@param entry Entry? The task, unless it is the gathering of facts.
---@return table
function common.of(frame, entry)
  local own, delegate = frame.keywords, delegation.delegate(frame, entry)
  local on = delegation.target(frame, delegate)
  local is_local = delegation.is_controller(on)
  local layer = privilege(frame, delegate, on)
  layer._on, layer._chdir = on, is_local and entry and frame.play.folder or nil
  -- Where hosts do not meet, the engine knows to keep such a call from running on each.
  layer._run_once = progress.is_apart() and frames.boolean(frame, own.run_once) or nil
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
