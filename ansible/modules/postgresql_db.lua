local filled = require("ansible.modules._databases").filled
local postgresql = require "ansible.modules._postgresql"

return ansible.module {
  summary = "Keep a PostgreSQL database, with its owner and settings, or drop it.",
  collection = "community.postgresql",
  differences = {
    "Without `template`, one with an encoding or locale of its own is made from `template0`, where Ansible fails.",
    "`en_US.UTF-8` and `en_US.utf8` are one locale.",
    "The result has no `executed_commands`.",
  },
  args = postgresql.args {
    name = { "str", required = true, aliases = { "db" } },
    owner = { "str" },
    template = { "str" },
    encoding = { "str" },
    lc_collate = { "str" },
    lc_ctype = { "str" },
    tablespace = { "str" },
    conn_limit = { "str" },
    maintenance_db = { "str", default = "postgres" },
  },
  run = function(args, task)
    local database = { database = args.name }
    if args.state == "present" then
      for _, name in ipairs { "owner", "template", "encoding", "lc_collate", "lc_ctype", "tablespace" } do
        database[name] = filled(args[name])
      end
      database.connection_limit = filled(args.conn_limit)
        and (math.tointeger(tonumber(args.conn_limit)) or task:fail("`conn_limit` must be a whole number"))
    end
    postgresql.call("database", database, args, task, args.maintenance_db)
    return { db = args.name }
  end,
}
