local ports = require "deploy.network.ports"
local selinux = require "deploy.tools.selinux"

return operation {
  summary = "The SELinux type of a port. It stays if it has changed since, or if this login comes in by it.",
  args = {
    first = { "integer", required = true },
    last = { "integer", required = true },
    protocol = { "string", required = true },
    se_type = { "string" },
  },
  observe = function()
    return { ports = facts.selinux.ports(), login = facts.server.login_connection() }
  end,
  steps = function(args, seen)
    local added, login = selinux.find_port(seen.ports.added, args), seen.login
    if not added then
      return nil
    elseif added.se_type ~= (args.se_type or added.se_type) then
      return nil, "it has changed since"
    elseif login and args.protocol == "tcp" and login.port >= args.first and login.port <= args.last then
      return nil, "this login comes in by that port"
    end
    return step(
      "selinux.port",
      { port_num = ports.spell(args.first, args.last), protocol = args.protocol, present = false }
    )
  end,
}
