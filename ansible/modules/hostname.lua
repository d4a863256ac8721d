local problems = require "ansible.problems"
local values = require "ansible.values"

local NAMES = { "ansible_hostname", "ansible_nodename", "ansible_fqdn", "ansible_domain" }

return ansible.module {
  summary = "Set the host's name, now and for the next boot.",
  differences = { "A name that systemd would alter is an error.", "It works on a host without `hostnamectl` too." },
  args = {
    name = { "str", required = true },
    -- Each of these keeps the name in /etc/hostname.
    use = { "str", choices = { "alpine", "debian", "systemd" } },
  },
  facts = NAMES,
  run = function(args, task)
    local is_systemd = args.use ~= "alpine" and task:get(facts.server.os()).init == "systemd"
    if task:call("server.hostname", { hostname = args.name }).changed and is_systemd then
      local line = "PRETTY_HOSTNAME=" .. args.name
      task:call("files.line", { path = "/etc/machine-info", line = line, match = "^PRETTY_HOSTNAME=", mode = "644" })
    end
    local set = { ansible_hostname = args.name:match("^[^.]*"), ansible_nodename = args.name }
    -- A plan cannot tell what a new name resolves to, and that must leave the rest known.
    local problem, resolved = problems.catch(task.get, task, facts.ansible.fqdn())
    for _, name in ipairs { "fqdn", "domain" } do
      set["ansible_" .. name] = problem and task.is_planning and values.unknown(task.frame.source)
        or resolved and resolved[name]
    end
    return { name = args.name, ansible_facts = set }
  end,
}
