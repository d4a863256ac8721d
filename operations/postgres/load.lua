local dump_file = require "deploy.databases.dump_file"
local psql = require "deploy.tools.psql"
local server = require "deploy.databases.postgres_server"

-- An empty name leaves the database to the environment, where it is not taken for a connection string.
local LOAD = [[whole=$1; shift
[ "$(content 2>/dev/null | head -c 5)" != PGDMP ] || exec pg_restore --no-password --exit-on-error --dbname= $whole
exec "$@" $whole --file=-]]

return operation {
  summary = "Load a file on the host into the PostgreSQL database `psql_database`, until a statement fails.",
  details = "It takes SQL, or an archive in pg_dump's custom format. Without `unless` it runs every time.",
  example = [[postgres.load { psql_database = "app", src = "/srv/app.sql", unless = "SELECT to_regclass('users')" }]],
  subject = "src",
  args = server.args {
    src = dump_file.src_argument,
    unless = server.unless,
    transaction = { "boolean", default = true, doc = "Load all or nothing. `CREATE DATABASE` needs false." },
  },
  prepare = server.prepare,
  observe = function(args)
    local rows = args.unless and facts.postgres.query(args.unless, args.connection)
    return { rows = rows, own_database = server.own_database(args), src = fs.lookup(args.src, { follow = true }) }
  end,
  plan = function(args, seen)
    server.check_database(args, seen.own_database)
    if server.affirms(seen.rows) then
      return nil, "`unless` gave a row"
    end
    local client = psql.command(args.connection)
    local run = sh(LOAD, args.transaction and "--single-transaction" or "", table.unpack(client))
    run.env = client.env
    local stale = { everything, facts.postgres.contents, facts.postgres.grants, facts.postgres.query }
    return change.run { target = "load " .. args.src, run = dump_file.read(args.src, seen.src, run), stale = stale }
  end,
}
