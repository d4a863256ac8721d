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
    one_database = {
      "boolean",
      default = false,
      doc = "Skip the statements that follow a USE of another database. The client's own commands, such as `source`, "
        .. "then work too.",
    },
    charset = { "string", default = "utf8mb4", doc = "The file's character set, unless it names its own." },
    unless = server.unless,
  },
  prepare = function(args)
    server.prepare(args)
    if args.one_database and not args.database then
      refuse("`one_database` needs `database`")
    end
  end,
  observe = function(args)
    local rows = args.unless and facts.mysql.query(args.unless, args.database, args.connection)
    return { rows = rows, src = fs.lookup(args.src, { follow = true }) }
  end,
  plan = function(args, seen)
    if server.affirms(seen.rows) then
      return nil, "`unless` gave a row"
    end
    local command = client.command(args.connection, nil, args.database)
    command[#command + 1] = "--default-character-set=" .. args.charset
    -- The client skips everything unless the database is its last word, and in binary mode it sees no USE.
    local words = args.one_database and { "--skip-binary-mode", "--one-database", "--", args.database } or {}
    table.move(words, 1, #words, #command + 1, command)
    local run = dump_file.read(args.src, seen.src, command)
    local stale = { everything, facts.mysql.has_table, facts.mysql.query }
    return change.run { target = "load " .. args.src, run = run, stale = stale }
  end,
}
