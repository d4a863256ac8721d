--- Fails the task where SELinux is off, unless it has `ignore_selinux_state`.
---@param args table
---@param task AnsibleTask
return function(args, task)
  if not (args.ignore_selinux_state or task:get(facts.server.selinux())) then
    task:fail("SELinux is disabled on this host")
  end
end
