local dump_file = require "deploy.databases.dump_file"
local psql = require "deploy.tools.psql"
local server = require "deploy.databases.postgres_server"

-- Ids below 16384 are the system's own.
local MEANT_INSTEAD = [[SELECT datname FROM pg_database WHERE NOT datistemplate AND datname <> 'postgres'
AND current_database() = 'postgres' AND NOT EXISTS (SELECT FROM pg_class WHERE oid >= 16384) ORDER BY 1]]

return operation {
  summary = "Write a dump of the PostgreSQL database `psql_database` to a file on the host.",
  details = "It runs every time. The file is the acting user's, with mode 600. If the dump fails, the old file stays. "
    .. "Without `psql_database` it is an error if `postgres` is empty and there are other databases.",
  example = [[postgres.dump { psql_database = "app", dest = "/var/backups/app.sql", _sudo_user = "postgres" }]],
  subject = "dest",
  args = server.args {
    dest = dump_file.dest_argument,
    format = { "string", default = "plain", choices = { "plain", "custom" }, doc = "SQL, or pg_dump's archive." },
  },
  prepare = server.prepare,
  observe = function(args)
    local others = not args.psql_database and facts.postgres.query(MEANT_INSTEAD, args.connection)
    return { dest = fs.lookup(args.dest, { follow = true }), others = others, own_database = server.own_database(args) }
  end,
  plan = function(args, seen)
    server.check_database(args, seen.own_database)
    if seen.others and seen.others[1] then
      refuse(
        ("this would dump only the empty database postgres; set `psql_database`, such as %q"):format(seen.others[1])
      )
    end
    local command = sh([[exec pg_dump --no-password --format="$1"]], args.format)
    command.env = psql.command(args.connection).env
    -- pg_dump keeps the database's own encoding. Not all of SQL_ASCII can be converted.
    command.env.PGCLIENTENCODING = nil
    return dump_file.write(args.dest, seen.dest, command)
  end,
}
