local engine = require "deploy.tools.docker"
local shared = require "operations.docker._shared"

return operation {
  summary = "Remove stopped containers, unused networks and images that have no name.",
  details = "It runs every time, and counts as changed only if one of those, or a volume, is gone. Only the engine can "
    .. "tell which will go, so a plan does not list them."
    .. shared.TESTED,
  example = [[docker.prune { all = true, filter = "until=168h" }]],
  args = shared.args {
    all = { "boolean", default = false, doc = "Also every image that no container uses." },
    volumes = { "boolean", default = false, doc = "Also unused volumes, with their data." },
    filter = { "list", doc = "Each as for `--filter`, such as `until=24h`." },
  },
  observe = function(args)
    return { objects = facts.docker.objects(args.engine) }
  end,
  plan = function(args)
    local words = { "system", "prune", "--force" }
    for _, name in ipairs { "all", "volumes", "filter" } do
      shared.add_option(words, "--" .. name, args[name])
    end
    return change.run { target = "prune", run = engine.command(args.engine, words), watch = true }
  end,
}
