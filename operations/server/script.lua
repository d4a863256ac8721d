local script = require "operations.server._script"

return script {
  summary = "Run a script from the controller on the host.",
  example = [[server.script { src = "migrate.sh", args = { "--all" }, creates = "/srv/app/.migrated" }]],
  args = { src = { "string", required = true, doc = "The script on the controller." } },
  prepare = function(args)
    args.content = controller.file(args.src)
  end,
}
