local psql = require "deploy.tools.psql"
local server = require "deploy.databases.postgres_server"

return operation {
  summary = "Run SQL with psql, until a statement fails.",
  details = "It counts as changed unless `_changed_if` can tell. Rows are in the result's `stdout`, with `|` between "
    .. "columns. SQL that holds a secret is not shown, and a superuser's is kept out of the server's statement log.",
  example = [[postgres.sql {
  psql_database = "app",
  sql = "INSERT INTO plans VALUES ('free')",
  unless = "SELECT count(*) FROM plans",
}]],
  subject = "sql",
  args = server.args {
    sql = { "secret", required = true, doc = "One statement or several. Each is its own transaction." },
    unless = server.unless,
  },
  prepare = server.prepare,
  observe = function(args)
    local rows = args.unless and facts.postgres.query(args.unless, args.connection)
    return { rows = rows, own_database = server.own_database(args) }
  end,
  plan = function(args, seen)
    server.check_database(args, seen.own_database)
    if server.affirms(seen.rows) then
      return nil, "`unless` gave a row"
    end
    local is_secret = secret.is(args.sql)
    return change.run {
      target = is_secret and "SQL with a secret" or args.sql,
      run = psql.command(args.connection, is_secret and server.UNLOGGED .. args.sql or args.sql),
      stale = { everything, facts.postgres.contents, facts.postgres.grants, facts.postgres.query },
    }
  end,
}
