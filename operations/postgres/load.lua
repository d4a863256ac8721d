local psql = require "deploy.tools.psql"
local server = require "operations.postgres._server"
local sql = require "deploy.databases.operations"

-- An empty name leaves the database to the environment, where it is not taken for a connection string.
local LOAD = [[src=$1 whole=$2; shift 2
if [ "$(head -c 5 <"$src")" = PGDMP ]; then exec pg_restore --no-password --exit-on-error --dbname= $whole <"$src"; fi
exec "$@" $whole --file=- <"$src"]]

return operation {
  summary = "Load a file on the host into the PostgreSQL database `psql_database`, until a statement fails.",
  details = "It takes SQL, or an archive in pg_dump's custom format. Without `unless` it runs every time.",
  example = [[postgres.load { psql_database = "app", src = "/srv/app.sql", unless = "SELECT to_regclass('users')" }]],
  subject = "src",
  args = server.args {
    src = { "path", required = true, doc = "The file." },
    unless = server.unless,
    transaction = { "boolean", default = true, doc = "Load all or nothing. `CREATE DATABASE` needs false." },
  },
  prepare = server.prepare,
  observe = function(args)
    local rows = args.unless and facts.postgres.query(args.unless, args.connection)
    return { rows = rows, src = fs.lookup(args.src, { follow = true }) }
  end,
  plan = function(args, seen)
    if server.affirms(seen.rows) then
      return nil, "`unless` gave a row"
    end
    sql.check_source(args.src, seen.src)
    local client = psql.command(args.connection)
    local run = sh(LOAD, args.src, args.transaction and "--single-transaction" or "", table.unpack(client))
    run.env = client.env
    local stale = { everything, facts.postgres.grants, facts.postgres.query }
    return change.run { target = "load " .. args.src, run = run, stale = stale }
  end,
}
