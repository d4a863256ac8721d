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

--- The front end once more, with a state of its own.
---@return table environment
function engine.new_instance()
  return native.load("init.lua", _G)(runtime, runtime.native.ansible()).environment
end

api.null, api.list = native.null, native.list
api.module = environment.require("ansible.modules").define

---@param given table
---@return Result
function api.role(given)
  return environment.require("ansible.script_roles").call(given)
end

return {
  globals = api,
  environment = environment,
  describe = function(only_own)
    return environment.require("ansible.manual").describe(only_own)
  end,
  playbook = function()
    if environment.require("ansible.refusals").survey "playbook" then
      runtime.ask("end_plan", native.document(native.script).source, "the playbook is refused")
    end
    environment.require("ansible.plays").run_playbook(native.script)
  end,
}
