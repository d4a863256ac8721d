-- The front end for Ansible's roles and playbooks. It turns tasks into calls of the public operations.

local runtime, native = ...

local loaded = {}
local api = {}
local environment = setmetatable({ ansible = api }, { __index = runtime.builtin_environment })

---@param name string
---@return any
function environment.require(name)
  local file = name:match("^ansible%.(.+)$")
  if not file then
    return runtime.builtin_environment.require(name)
  end
  loaded[name] = loaded[name] or assert(native.load(file:gsub("%.", "/") .. ".lua", environment), name)()
  return loaded[name]
end

local engine = environment.require "ansible.engine"
engine.runtime, engine.native, engine.environment = runtime, native, environment

api.null, api.list = native.null, native.list
api.module = environment.require("ansible.modules").define

---@param given table
---@return Result
function api.role(given)
  return environment.require("ansible.script_roles").call(given)
end

return {
  globals = api,
  playbook = function()
    environment.require("ansible.plays").run_playbook(native.script)
  end,
}
