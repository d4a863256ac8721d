local selinux = require "deploy.tools.selinux"

return operation {
  summary = "Keep the running SELinux enforcing or permissive.",
  details = "The mode after a boot is the line `SELINUX=` in `/etc/selinux/config`. Where SELinux is off it is an "
    .. "error; `facts.server.selinux` tells.",
  example = [[selinux.mode { mode = "enforcing" }]],
  subject = "mode",
  args = { mode = { "string", required = true, choices = { "enforcing", "permissive" }, doc = "The mode." } },
  observe = function()
    return { mode = facts.server.selinux() }
  end,
  plan = function(args, seen)
    if not seen.mode then
      missing("SELinux is off, and only a boot turns it on")
    elseif seen.mode == args.mode then
      return nil
    end
    return change.update {
      target = "SELinux",
      before = seen.mode,
      after = args.mode,
      run = selinux.sh('exec setenforce "$1"', args.mode == "enforcing" and "1" or "0"),
      expect = { mode = args.mode },
      stale = {},
    }
  end,
}
