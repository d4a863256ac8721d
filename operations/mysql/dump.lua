local client = require "deploy.tools.mysql"
local server = require "operations.mysql._server"
local sql = require "deploy.databases.operations"

return operation {
  summary = "Write a dump of a MariaDB database, with its routines, to a file on the host.",
  details = "It runs every time. The file is the acting user's, with mode 600. If the dump fails, the old file stays. "
    .. "It takes no locks, so only InnoDB tables are consistent with each other.",
  example = [[mysql.dump { database = "app", dest = "/var/backups/app.sql" }]],
  subject = "dest",
  args = server.args {
    dest = { "path", required = true, doc = "The file. Its folder must exist." },
    database = { "string", doc = "By default, all of them." },
  },
  prepare = server.prepare,
  observe = function(args)
    return { dest = fs.lookup(args.dest, { follow = true }) }
  end,
  plan = function(args, seen)
    local words = { "--single-transaction", "--routines", args.database and "--" or "--all-databases", args.database }
    return sql.dump(args.dest, seen.dest, client.program("mariadb-dump", "mysqldump", args.connection, words))
  end,
}
