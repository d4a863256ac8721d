local filled = require("ansible.modules._databases").filled
local postgresql = require "ansible.modules._postgresql"

return ansible.module {
  summary = "Keep a schema in a PostgreSQL database, with its owner, or drop it.",
  collection = "community.postgresql",
  differences = { "`state: absent` succeeds if the database does not exist.", postgresql.NO_QUERIES },
  args = postgresql.args {
    name = { "str", required = true, aliases = { "schema" } },
    login_db = { "str", default = "postgres", aliases = { "db", "database" } },
    owner = { "str" },
    cascade_drop = { "bool", default = false },
  },
  run = function(args, task)
    local schema = { schema = args.name, database = args.login_db, owner = filled(args.owner) }
    schema.drop_data = args.state == "absent" and args.cascade_drop
    postgresql.call("schema", schema, args, task, args.login_db)
    return { schema = args.name }
  end,
}
