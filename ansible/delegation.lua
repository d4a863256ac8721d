-- The host that a task runs on, and the variables that say how to get there.

local engine = require "ansible.engine"
local frames = require "ansible.frames"
local problems = require "ansible.problems"
local state = require "ansible.state"
local values = require "ansible.values"
local variables = require "ansible.variables"
local native, runtime = engine.native, engine.runtime

local delegation = {}

local LOCALHOST = { localhost = true, ["127.0.0.1"] = true, ["::1"] = true }
local CONNECTIONS = { ssh = true, smart = true, paramiko = true, paramiko_ssh = true, ["local"] = true }

---@param name string?
---@return boolean
function delegation.is_controller(name)
  name = name or host.name
  return name:find("^@local") ~= nil or native.is_local(name)
end

--- The host that the task is delegated to, unless that is its own.
---@param frame Frame
---@param entry Entry?
---@return string?
function delegation.delegate(frame, entry)
  local name = entry and entry.keywords.local_action and "localhost" or frames.text(frame, frame.keywords.delegate_to)
  if name and name ~= "" and not runtime.native.host_groups(name) then
    if not LOCALHOST[name] then
      local what = ("`delegate_to` for `%s`, which is no host of the inventory,"):format(name)
      problems.unsupported(frame.source, what, "; add it there")
    end
    name = native.localhost or "@local"
  end
  return name ~= host.name and name ~= "" and name or nil
end

--- The host that gets the task's facts, unless that is its own.
---@param frame Frame
---@param entry Entry
---@return string?
function delegation.owner_of_facts(frame, entry)
  return frames.boolean(frame, frame.keywords.delegate_facts) and delegation.delegate(frame, entry) or nil
end

--- Whether the playbook itself sets a variable, and not the inventory.
---@param frame Frame
---@param name string
---@param delegate string?
---@return boolean
local function is_set_by_playbook(frame, name, delegate)
  local of_host = delegate and {} or { state.included, state.set }
  local play = { frame.play.vars, frame.play.role_vars }
  for _, layer in ipairs(values.joined(play, frame.role_vars, frame.vars, frame.params, of_host)) do
    if layer:get(name) then
      return true
    end
  end
  return false
end

---@param name string
---@param delegate string?
---@return Data?
function delegation.of_inventory(name, delegate)
  local value = delegate ~= "@local" and inventory:host(delegate or host.name).data[name]
  if value == nil or delegate == "@local" then
    return nil
  end
  return native.data(value)
end

--- A variable about the login. A delegate has its own in place of the host's.
---@param frame Frame
---@param name string
---@param delegate string?
---@return Data?
function delegation.variable(frame, name, delegate)
  if not delegate or is_set_by_playbook(frame, name, delegate) then
    return variables.find(frame, name)
  end
  return delegation.of_inventory(name, delegate)
end

--- What the playbook asks of the login. A variable wins over the keyword, and the inventory's is in use already.
---@param frame Frame
---@param name string
---@param keyword YamlNode?
---@param delegate string?
---@return string?
local function wanted(frame, name, keyword, delegate)
  if is_set_by_playbook(frame, "ansible_" .. name, delegate) then
    local data = variables.find(frame, "ansible_" .. name)
    return data and values.text(data)
  end
  for _, prefix in ipairs(keyword and { "ansible_", "ansible_ssh_" } or {}) do
    keyword = not delegation.of_inventory(prefix .. name, delegate) and keyword or nil
  end
  return frames.text(frame, keyword)
end

--- The user and the port in use, by host. Each is false where it cannot be had.
local logins = {}

---@param target string
---@param name "user"|"port"
---@return string|false
function delegation.in_use(target, name)
  logins[target] = logins[target] or {}
  if logins[target][name] == nil then
    local user = delegation.is_controller(target) and facts.server.command "id -un" or runtime.native.login()
    local fact = name == "user" and user or facts.server.command 'echo "${SSH_CONNECTION##* }"'
    local settings = runtime.inner_settings("the task", { _sudo = false, _doas = false, _on = target })
    local found = (runtime.within({ settings = settings }, runtime.try_facts, target, { fact }, true).values or {})[1]
    found = type(found) == "table" and (found.user or found.stdout) or found
    logins[target][name] = type(found) == "string" and found:match("%S+") or false
  end
  return logins[target][name]
end

--- A host has one login for the whole run.
---@param frame Frame
---@param delegate string?
local function refuse_another_login(frame, delegate)
  local own = frame.keywords
  for name, keyword in pairs { user = own.remote_user or frame.play.user or false, port = own.port or false } do
    local asked = wanted(frame, name, keyword or nil, delegate)
    local used = asked and delegation.in_use(delegate or host.name, name)
    if used and used ~= asked then
      local what = ("a login with the %s %s, where the run has %s,"):format(name, asked, used)
      problems.unsupported(frame.source, what, ("; set `ansible_%s` in the inventory, or give --%s"):format(name, name))
    end
  end
end

--- What `_on` is for a task.
---@param frame Frame
---@param delegate string?
---@return string?
function delegation.target(frame, delegate)
  local connection = wanted(frame, "connection", frame.keywords.connection, delegate)
  local plugin = connection and connection:match("[^.]*$")
  if plugin and not CONNECTIONS[plugin] then
    problems.unsupported(frame.source, ("`connection: %s`"):format(connection), "; it can be ssh or local")
  elseif delegation.is_controller(delegate) then
    return delegate
  elseif plugin == "local" then
    return native.localhost and native.is_local(native.localhost) and native.localhost or "@local"
  end
  refuse_another_login(frame, delegate)
  return delegate
end

return delegation
