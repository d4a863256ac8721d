local service = require "deploy.services.operations"

return operation {
  summary = "Keep a service running or stopped, and enabled, with whichever init system the host has.",
  details = "That is systemd, OpenRC or runit if the host was booted with it. Otherwise it is runit for a service that "
    .. "is linked into `/etc/service`, and else the script in `/etc/init.d`. "
    .. "Under OpenRC, `enabled = false` takes it out of every runlevel.",
  example = [[server.service { service = "nginx", enabled = true }]],
  subject = "service",
  args = service.args {},
  prepare = function(args, is_left_over)
    service.prepare(args, is_left_over)
    service.check_name("service", (args.service:gsub("\\x", "x")))
  end,
  observe = function(args)
    return { os = facts.server.os(), supervised = fs.lookup("/etc/service/" .. args.service) }
  end,
  independent = true,
  owns = "steps",
  steps = function(args, seen)
    local init = seen.os.init
    if init ~= "systemd" and init ~= "openrc" and init ~= "runit" then
      init = seen.supervised.type and "runit" or "sysvinit"
    end
    return step(init .. ".service", merge(args, { runlevel = init == "openrc" and "any" or nil }))
  end,
}
