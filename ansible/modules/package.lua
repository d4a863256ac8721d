local manager_of = require "ansible.modules._package_manager"
local modules = require "ansible.modules"

local MANAGERS = { "apt", "dnf", "dnf5", "yum", "zypper", "pacman", "apk" }

-- Whatever any of the managers takes, without a default. The host's own then judges it.
local declared = { use = { "str" } }
for _, manager in ipairs(MANAGERS) do
  for name, spec in pairs(require("ansible.modules." .. manager).args) do
    declared[name] = declared[name] or { spec[1], aliases = spec.aliases }
  end
end

---@param value any
---@param choices any[]
---@return boolean
local function is_among(value, choices)
  for _, choice in ipairs(choices) do
    if choice == value then
      return true
    end
  end
  return false
end

--- The arguments as that module declares them.
---@param args table
---@param task AnsibleTask
---@param name string
---@param module AnsibleModule
---@return table
local function handed_on(args, task, name, module)
  local own = {}
  for argument, spec in pairs(module.args) do
    own[argument] = spec.default
  end
  for argument, value in pairs(args) do
    local spec = module.args[argument]
    if not spec then
      task:fail(("`%s` has no argument `%s`"):format(name, argument))
    elseif spec[1] ~= declared[argument][1] or spec.choices and not is_among(value, spec.choices) then
      task:unsupported(("`%s: %s` for `package` with %s"):format(argument, tostring(value), name))
    end
    own[argument] = value
  end
  return own
end

return ansible.module {
  summary = "Keep packages installed or absent, with the module of the host's package manager.",
  differences = { "Those of that module. `module_defaults` must name `package`, not that module." },
  args = declared,
  run = function(args, task)
    local name = args.use ~= "auto" and args.use or task:jinja "ansible_package_use | default(false)"
    name, args.use = name and name ~= "auto" and name:match("[^.]*$") or manager_of(task), nil
    local module = is_among(name, MANAGERS) and require("ansible.modules." .. name)
      or task:unsupported("`package` with " .. name)
    for _, defaults in ipairs(task.frame.module_defaults) do
      for _, key in ipairs(defaults:keys()) do
        local _ = modules.find(key) == module and task:unsupported(("`package` under defaults for `%s`"):format(key))
      end
    end
    return module.run(handed_on(args, task, name, module), task)
  end,
}
