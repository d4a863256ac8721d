local client = require "deploy.tools.mysql"
local dump_file = require "deploy.databases.dump_file"
local server = require "deploy.databases.mysql_server"

-- Events need a privilege, and locks stop writers, so each is asked for only where the dump needs it.
local NEEDS = [[SELECT DISTINCT 'events' FROM information_schema.events WHERE %s UNION
SELECT 'locks' FROM information_schema.tables JOIN information_schema.engines USING (engine)
WHERE transactions <> 'YES' AND %s]]
local NOT_THE_SERVERS = "table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')"

return operation {
  summary = "Write a dump of a MySQL or MariaDB database, with its routines and events, to a file on the host.",
  details = "It runs every time. The file is the acting user's, with mode 600. If the dump fails, the old file stays. "
    .. "If a table has no transactions, as with MyISAM, writers wait until the dump ends.",
  example = [[mysql.dump { database = "app", dest = "/var/backups/app.sql" }]],
  subject = "dest",
  args = server.args {
    dest = dump_file.dest_argument,
    database = { "string", doc = "By default, all of them." },
  },
  prepare = server.prepare,
  observe = function(args)
    local query = args.database and NEEDS:format("event_schema = database()", "table_schema = database()")
      or NEEDS:format("true", NOT_THE_SERVERS)
    return {
      dest = fs.lookup(args.dest, { follow = true }),
      needs = facts.mysql.query(query, args.database, args.connection),
    }
  end,
  plan = function(args, seen)
    local needs = table.concat(seen.needs, " ")
    local words = {
      not needs:find("locks") and "--single-transaction" or args.database and "--lock-tables" or "--lock-all-tables",
      needs:find("events") and "--events" or "--skip-events",
      "--routines",
      -- MySQL would claim the whole server's transactions, and then refuse to load the dump. MariaDB only warns.
      "--loose-set-gtid-purged=" .. (args.database and "OFF" or "AUTO"),
      args.database and "--" or "--all-databases",
      args.database,
    }
    return dump_file.write(args.dest, seen.dest, client.program("mariadb-dump", "mysqldump", args.connection, words))
  end,
}
