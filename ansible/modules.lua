-- Finds a module by any of its names: the project's own, or else ours.

local engine = require "ansible.engine"
local native, runtime = engine.native, engine.runtime

local modules = {}

modules.ADVICE = "docs/playbook-modules.md tells how to write one in Lua"

local FIELDS = {
  "summary",
  "collection",
  "differences",
  "args",
  "free_form",
  "options",
  "any_args",
  "reads_only",
  "runs_in_background",
  "facts",
  "run",
  "import",
}
local marker = { kind = "module" }

---@param definition AnsibleModule
---@return AnsibleModule
function modules.define(definition)
  runtime.native.check_fields("ansible.module", definition, FIELDS)
  definition.args = definition.args or {}
  for name, spec in pairs(definition.args) do
    local own = runtime.extend(spec)
    own[1] = nil
    runtime.native.check_fields(
      ("the argument `%s`"):format(name),
      own,
      { "required", "default", "aliases", "choices" }
    )
  end
  return setmetatable(definition, marker)
end

local built_in

---@return table<string, true>
function modules.built_in_names()
  if not built_in then
    built_in = {}
    for _, name in ipairs(native.module_names()) do
      built_in[name] = name:sub(1, 1) ~= "_" or nil
    end
  end
  return built_in
end

---@param name string
---@return AnsibleModule?
local function own_module(name)
  local path = ("%s/ansible/modules/%s.lua"):format(runtime.native.folder, name)
  if not (name:find("^[%w_.]+$") and controller.stat(path)) then
    return nil
  end
  local module = native.load_own(path, runtime.own_environment)()
  if runtime.kind(module) ~= marker.kind then
    error(("ansible/modules/%s.lua must end with `return ansible.module { ... }`"):format(name), 0)
  end
  module.is_own = true
  return module
end

--- Ansible passes a name in these collections on to where the module now is.
local FORWARDING = { ["ansible.builtin"] = true, ["ansible.legacy"] = true, ["community.general"] = true }

local FORMER_NAMES = { ["ansible.mysql"] = "community.mysql" }

---@param name string
---@return AnsibleModule?
local function search(name)
  local collection, short = name:match("^(.+)%.([^.]+)$")
  local own = own_module(name) or short and collection ~= "ansible.builtin" and own_module(short)
  if own or not modules.built_in_names()[short or name] then
    return own or nil
  end
  local module = require("ansible.modules." .. (short or name))
  collection = FORMER_NAMES[collection] or collection
  return (not collection or FORWARDING[collection] or collection == module.collection) and module or nil
end

local found = {}

---@param name string
---@return AnsibleModule?
function modules.find(name)
  if found[name] == nil then
    found[name] = search(name) or false
  end
  return found[name] or nil
end

return modules
