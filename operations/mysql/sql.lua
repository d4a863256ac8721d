local client = require "deploy.tools.mysql"
local server = require "deploy.databases.mysql_server"

return operation {
  summary = "Run SQL with the MariaDB or MySQL client, until a statement fails.",
  details = "It counts as changed unless `_changed_if` can tell. Rows are in the result's `stdout`, with tabs between "
    .. "columns. SQL that holds a secret is not shown, and is kept out of the general log if the login may.",
  example = [[mysql.sql {
  database = "app",
  sql = "INSERT INTO plans VALUES ('free')",
  unless = "SELECT count(*) FROM plans",
}]],
  subject = "sql",
  args = server.args {
    sql = { "secret", required = true, doc = "One statement or several." },
    database = { "string", doc = "The database to use." },
    unless = server.unless,
  },
  prepare = server.prepare,
  observe = function(args)
    return { rows = args.unless and facts.mysql.query(args.unless, args.database, args.connection) }
  end,
  plan = function(args, seen)
    if server.affirms(seen.rows) then
      return nil, "`unless` gave a row"
    end
    local is_secret = secret.is(args.sql)
    return change.run {
      target = is_secret and "SQL with a secret" or args.sql,
      run = client.command(args.connection, is_secret and server.UNLOGGED .. args.sql or args.sql, args.database),
      stale = { everything, facts.mysql.has_table, facts.mysql.query },
    }
  end,
}
