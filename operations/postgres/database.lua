local database = require "operations.postgres._database"
local server = require "deploy.databases.postgres_server"

return operation {
  summary = "Keep a PostgreSQL database, with its owner and settings, or drop it.",
  details = "A setting that is not given is left as it is. The encoding and locale cannot change in place, so a "
    .. "difference is an error unless `recreate` allows a `replace`. A database with sessions is never dropped.",
  example = [[postgres.database { database = "app", owner = "app", encoding = "UTF8", _sudo_user = "postgres" }]],
  subject = "database",
  args = server.args {
    database = { "string", required = true, doc = "Its exact name." },
    present = { "boolean", default = true, doc = "false drops it, with all its data." },
    owner = { "string", doc = "The role that owns it." },
    template = { "string", doc = "What a new one copies: `template1`, or `template0` for another encoding or locale." },
    encoding = { "string", doc = "Such as `UTF8`." },
    lc_collate = { "string", doc = "The locale that orders text. A new database uses libc if ICU would overrule it." },
    lc_ctype = { "string", doc = "The locale that classifies characters." },
    tablespace = { "string", doc = "Where it is stored. A change moves it." },
    connection_limit = { "integer", doc = "Its most connections at once; -1 for no limit." },
    recreate = {
      "boolean",
      default = false,
      doc = "If the encoding or locale differs, replace it with an empty one. All its data is lost.",
    },
  },
  prepare = function(args)
    server.prepare(args, "database", "owner", "template", "tablespace")
    if args.present and args.recreate and not (args.encoding or args.lc_collate or args.lc_ctype) then
      refuse("`recreate` needs `encoding`, `lc_collate` or `lc_ctype`; to empty a database, drop it and make it again")
    end
  end,
  observe = function(args, seen)
    return server.observe(args, seen, {
      server = facts.postgres.server(args.connection),
      encoding = args.encoding and args.encoding ~= "UTF8" and facts.postgres.encoding(args.encoding, args.connection),
    })
  end,
  exists = function(args, seen)
    return seen.server.databases[args.database]
  end,
  owns = function(args, seen)
    local list, exists = server.needed(args, seen.server, args.owner), seen.server.databases[args.database]
    list[#list + 1] = args.present and server.resource(args, "data", "the database " .. args.database, exists) or nil
    return list
  end,
  plan = function(args, seen)
    local current = seen.server.databases[args.database]
    if not args.present then
      return current and database.drop(args)
    elseif args.owner and not seen.server.roles[args.owner] then
      missing(("the role %s does not exist"):format(args.owner))
    elseif seen.encoding == false then
      refuse(("PostgreSQL has no encoding %s"):format(args.encoding))
    end
    args = merge(args, { encoding = args.encoding and seen.encoding })
    if not current then
      return database.create(args, seen.server)
    end
    local before, after = database.fixed_differences(current, args)
    for name, value in pairs(after) do
      if not args.recreate then
        refuse(
          ("the %s of %s is %s, and cannot become %s in place; "):format(name, args.database, before[name], value)
            .. "dump and restore it, or set `recreate = true` to lose its data"
        )
      end
    end
    local overruled = not next(after) and database.overruled(current, args)
    if overruled then
      refuse(
        ("%s follows the %s locale %s, so its `%s` has no effect; "):format(
          args.database,
          current.locale_provider,
          current.locale,
          overruled
        ) .. "leave that out, or dump the database, drop it and restore it"
      )
    end
    return next(after) and database.create(args, seen.server, current) or database.alter(args, current)
  end,
}
