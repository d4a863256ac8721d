local require_selinux = require "ansible.modules._selinux"

return ansible.module {
  summary = "Keep the SELinux type of ports.",
  collection = "community.general",
  differences = { "It needs `semanage`. A port within a range that has the type already gets no entry of its own." },
  args = {
    ports = { "list", required = true },
    proto = { "str", required = true, choices = { "tcp", "udp" } },
    setype = { "str", required = true },
    state = { "str", default = "present", choices = { "present", "absent" } },
    ["local"] = { "bool", default = false },
    reload = { "bool", choices = { true } },
    ignore_selinux_state = { "bool", default = false },
  },
  run = function(args, task)
    local present = args.state == "present"
    if args["local"] and present then
      task:unsupported("`local: true` with `state: present`")
    end
    require_selinux(args, task)
    for _, port in ipairs(args.ports) do
      local range = port:match("^%s*(.-)%s*$")
      task:call("selinux.port", { port_num = range, protocol = args.proto, se_type = args.setype, present = present })
    end
    return { ports = ansible.list(args.ports), proto = args.proto, setype = args.setype, state = args.state }
  end,
}
