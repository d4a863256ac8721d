return ansible.module {
  summary = "Keep SELinux's mode and policy, now and after a boot.",
  collection = "ansible.posix",
  differences = { "A setting that only waits for a boot is no change in later runs.", "The result has no `msg`." },
  args = {
    state = { "str", required = true, choices = { "enforcing", "permissive", "disabled" } },
    policy = { "str" },
    configfile = { "str", default = "/etc/selinux/config", aliases = { "conf", "file" } },
    update_kernel_param = { "bool", choices = { false } },
  },
  run = function(args, task)
    if not args.policy and args.state ~= "disabled" then
      task:fail(("`state: %s` needs `policy`"):format(args.state))
    end
    local mode, config, store = task:get(
      facts.server.selinux(),
      facts.files.content(args.configfile),
      facts.files.stat(("/etc/selinux/%s/policy"):format(args.policy or ""), true)
    )
    if not config then
      task:fail(("%s does not exist; install SELinux's policy first"):format(args.configfile))
    end
    local policy = ("\n" .. config):match("\nSELINUXTYPE=([^\n]-)%s*%f[\n\0]")
    if args.policy and args.policy ~= policy and not store then
      task:fail(("the policy %s is not in /etc/selinux"):format(args.policy))
    elseif mode then
      task:call("selinux.mode", { mode = args.state == "enforcing" and "enforcing" or "permissive" })
    end
    for name, value in pairs { SELINUX = args.state, SELINUXTYPE = args.policy } do
      local line = name .. "=" .. value
      task:call("files.line", { path = args.configfile, line = line, match = "^" .. name .. "=", multiple = true })
    end
    return {
      configfile = args.configfile,
      policy = args.policy or policy,
      state = args.state,
      reboot_required = (args.state == "disabled") ~= (mode == false),
    }
  end,
}
