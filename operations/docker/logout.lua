local engine = require "deploy.tools.docker"
local shared = require "deploy.containers.operations"

return operation {
  summary = "Remove a login that `docker.login` keeps.",
  example = [[docker.logout { server = "registry.example" }]],
  subject = "server",
  args = shared.args { server = shared.server },
  prepare = shared.check_server,
  observe = function()
    return { file = engine.logins_file() }
  end,
  plan = function(args, seen)
    -- An engine removes only the entry that is spelt as it is told, and Docker keeps Docker Hub's under a URL.
    local run = {}
    for address in pairs(engine.login_entries(seen.file)) do
      run[#run + 1] = engine.registry(address) == args.server and shared.with_logins(args, "logout", address) or nil
    end
    if #run == 0 then
      return nil, "it is not logged in"
    end
    return change.delete { target = "the login to " .. args.server, run = run, stale = shared.logins_folder() }
  end,
}
