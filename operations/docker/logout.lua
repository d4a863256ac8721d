local shared = require "operations.docker._shared"

return operation {
  summary = "Remove a login that `docker.login` keeps.",
  details = shared.TESTED:sub(2),
  example = [[docker.logout { server = "registry.example" }]],
  subject = "server",
  args = shared.args { server = shared.server },
  prepare = shared.check_server,
  observe = function()
    return { logins = facts.docker.logins() }
  end,
  plan = function(args, seen)
    if not seen.logins[args.server] then
      return nil, "it is not logged in"
    end
    local run = shared.with_logins(args, "logout", args.server)
    return change.delete { target = "the login to " .. args.server, run = run, stale = shared.logins_folder() }
  end,
}
