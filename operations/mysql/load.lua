local client = require "deploy.tools.mysql"
local dump_file = require "deploy.databases.dump_file"
local server = require "deploy.databases.mysql_server"

return operation {
  summary = "Run a file of SQL on the host with the MariaDB or MySQL client, until a statement fails.",
  details = "Without `unless` it runs every time. What came before a failed statement stays.",
  example = [[mysql.load { database = "app", src = "/srv/app.sql", unless = "SHOW TABLES" }]],
  subject = "src",
  args = server.args {
    src = dump_file.src_argument,
    database = { "string", doc = "The database to use." },
    unless = server.unless,
  },
  prepare = server.prepare,
  observe = function(args)
    local rows = args.unless and facts.mysql.query(args.unless, args.database, args.connection)
    return { rows = rows, src = fs.lookup(args.src, { follow = true }) }
  end,
  plan = function(args, seen)
    if server.affirms(seen.rows) then
      return nil, "`unless` gave a row"
    end
    local run = dump_file.read(args.src, seen.src, client.command(args.connection, nil, args.database))
    local stale = { everything, facts.mysql.has_table, facts.mysql.query }
    return change.run { target = "load " .. args.src, run = run, stale = stale }
  end,
}
