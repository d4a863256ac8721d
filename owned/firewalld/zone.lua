local entries = require "deploy.firewalld.entries"

return operation {
  summary = "A firewalld zone. It stays if it holds anything, or is the default zone.",
  args = { zone = { "string", required = true } },
  observe = function(_, seen)
    return {
      program = facts.server.which("firewall-offline-cmd"),
      permanent = seen.program and facts.firewalld.permanent() or nil,
      runtime = seen.program and facts.firewalld.runtime() or nil,
    }
  end,
  steps = function(args, seen)
    local use = seen.program and entries.use_of_zone(args.zone, seen)
    if use or not seen.program then
      return nil, use or nil
    end
    return step("firewalld.zone", { zone = args.zone, present = false })
  end,
}
