local filled = require("ansible.modules._databases").filled
local postgresql = require "ansible.modules._postgresql"

return ansible.module {
  summary = "Keep an extension in a PostgreSQL database, or drop it.",
  collection = "community.postgresql",
  differences = {
    "One that has tables of its own is dropped only with `cascade`.",
    "The result has no `queries`, `version` or `prev_version`.",
  },
  args = postgresql.args {
    name = { "str", required = true, aliases = { "ext" } },
    login_db = { "str", required = true, aliases = { "db" } },
    schema = { "str" },
    version = { "str" },
    cascade = { "bool", default = false },
  },
  run = function(args, task)
    postgresql.call("extension", {
      extension = args.name,
      database = args.login_db,
      schema = filled(args.schema),
      version = filled(args.version),
      cascade = args.cascade,
      drop_data = args.state == "absent" and args.cascade,
      _create_only = filled(args.schema) and { "schema" },
    }, args, task, args.login_db)
    return { db = args.login_db, ext = args.name }
  end,
}
