-- The settings of `ansible.cfg` that would change how a playbook runs, and that nothing applies.

local engine = require "ansible.engine"
local findings = require "ansible.survey.findings"
local keywords = require "ansible.keywords"
local native, runtime = engine.native, engine.runtime

local settings = {}

local OFF = { "false", "no", "off", "0", "n", "f" }

--- Each is refused unless it has one of these values.
settings.only = {
  enable_task_debugger = OFF,
  executable = { "/bin/sh" },
  facts_modules = { "smart", "setup", "ansible.builtin.setup", "ansible.legacy.setup" },
  ["inventory.host_pattern_mismatch"] = { "warning", "ignore" },
  playbook_vars_root = { "top" },
  ["privilege_escalation.become_allow_same_user"] = OFF,
  strategy = keywords.only.strategy,
}

function settings.look()
  for _, name in ipairs(runtime.keys(settings.only)) do
    local value, allowed = native.setting(name), settings.only[name]
    if value and not runtime.contains(allowed, value:lower()) then
      local message = "%s is not supported for playbooks, except as %s"
      findings.note(message:format(native.place_of_setting(name), allowed[1]), true)
    end
  end
end

return settings
