local psql = require "deploy.tools.psql"
local server = require "operations.postgres._server"
local sql = require "deploy.databases.operations"

return operation {
  summary = "Write a dump of the PostgreSQL database `psql_database` to a file on the host.",
  details = "It runs every time. The file is the acting user's, with mode 600. If the dump fails, the old file stays.",
  example = [[postgres.dump { psql_database = "app", dest = "/var/backups/app.sql", _sudo_user = "postgres" }]],
  subject = "dest",
  args = server.args {
    dest = { "path", required = true, doc = "The file. Its folder must exist." },
    format = { "string", default = "plain", choices = { "plain", "custom" }, doc = "SQL, or pg_dump's archive." },
  },
  prepare = server.prepare,
  observe = function(args)
    return { dest = fs.lookup(args.dest, { follow = true }) }
  end,
  plan = function(args, seen)
    local command = sh([[exec pg_dump --no-password --format="$1"]], args.format)
    command.env = psql.command(args.connection).env
    return sql.dump(args.dest, seen.dest, command)
  end,
}
