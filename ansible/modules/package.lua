local apt = require "ansible.modules.apt"

return ansible.module {
  summary = "Keep packages installed or absent, with the host's package manager.",
  args = apt.args,
  run = function(args, task)
    local manager = task:jinja "ansible_facts.pkg_mgr | default('apt')"
    return manager == "apt" and apt.run(args, task) or task:unsupported("`package` with " .. manager)
  end,
}
