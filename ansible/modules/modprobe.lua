return ansible.module {
  summary = "Keep a kernel module loaded or unloaded.",
  collection = "community.general",
  differences = {
    "`persistent: present` keeps the module in files of its own name, also if another file has it. "
      .. "It fails for a module on the blacklist, which a boot would not load.",
    "`persistent: absent` is refused.",
  },
  args = {
    name = { "str", required = true },
    state = { "str", default = "present", choices = { "present", "absent" } },
    params = { "str", default = "" },
    persistent = { "str", default = "disabled", choices = { "disabled", "present" } },
  },
  run = function(args, task)
    local present, persist = args.state == "present", args.persistent == "present"
    local parameters = shlex.split(args.params) or task:fail "a quote in `params` is not closed"
    if persist and not present then
      task:unsupported "`persistent: present` with `state: absent`"
    end
    task:call("server.modprobe", { module = args.name, present = present, parameters = parameters, persist = persist })
    for _, parameter in ipairs(persist and parameters or {}) do
      task:call("files.line", {
        path = ("/etc/modprobe.d/%s.conf"):format(args.name),
        line = ("options %s %s"):format(args.name, parameter),
        match = ([[^options\s+%s\s+%s(=\S*)?\s*$]]):format(
          regex.escape(args.name),
          regex.escape(parameter:match("^[^=]*"))
        ),
      })
    end
    return { name = args.name, state = args.state, params = args.params }
  end,
}
