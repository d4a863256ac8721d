local client = require "deploy.tools.mysql"
local server = require "deploy.databases.mysql_server"

---@param args table
---@param seen table
---@return table
local function observe(args, seen)
  return server.observe(args, seen, {
    databases = facts.mysql.databases(args.connection),
    ignores_case = args.database:find("%u") and facts.mysql.ignores_case(args.connection),
  })
end

--- A server reports `utf8` as `utf8mb3`.
---@param name any
---@return any
local function canonical(name)
  return type(name) == "string" and (name:lower():gsub("^utf8%f[_\0]", "utf8mb3")) or name
end

--- A collation such as `uca1400_ai_ci` suits several character sets, and is reported with that of the database.
---@param collate string?
---@param charset any
---@return any
local function full_name(collate, charset)
  if collate and collate:lower():find("^uca%d") then
    return type(charset) == "string" and charset .. "_" .. collate or unknown()
  end
  return collate
end

local converge = operation {
  observe = observe,
  owns = function(args, seen)
    local name = server.as_stored(args, seen.ignores_case).database
    return args.present and server.resource(args, "data", "the database " .. name, seen.databases[name])
  end,
  plan = function(args, seen)
    args = server.as_stored(args, seen.ignores_case)
    local current, name = seen.databases[args.database], client.name(args.database)
    local fields, later = { target = args.database, expect = {} }, nil
    if args.present then
      local before, after, clauses = {}, {}, ""
      local collate = full_name(args.collate, args.charset or current and current.charset)
      local wanted = { charset = args.charset, collate = collate }
      for key, keyword in pairs { charset = "CHARACTER SET", collate = "COLLATE" } do
        clauses = clauses .. (args[key] and (" %s %s"):format(keyword, client.literal(args[key])) or "")
        if args[key] and canonical(wanted[key]) ~= canonical(current and current[key]) then
          before[key], after[key] = current and current[key], args[key]
        end
      end
      if current and not next(after) then
        return nil
      end
      local implied = type(collate) == "string" and collate:match("^[^_]*")
      later = { charset = args.charset or implied or unknown(), collate = collate or unknown() }
      fields.before, fields.after = current and before, after
      fields.run =
        client.own(args.connection, ("%s DATABASE %s%s;"):format(current and "ALTER" or "CREATE", name, clauses))
    elseif current then
      fields.run = client.own(args.connection, ("DROP DATABASE %s;"):format(name))
      fields.expect[facts.mysql.has_table] = function(exists, database, _, login)
        return exists and not (database == args.database and client.same_server(login, args.connection))
      end
    else
      return nil
    end
    local action = not later and "delete" or current and "update" or "create"
    return change[action](server.foreseen(args, fields, facts.mysql.databases, function(databases)
      databases[args.database] = later
    end))
  end,
}

return operation {
  summary = "Keep a MySQL or MariaDB database, with its character set and collation, or drop it.",
  details = "These are defaults for new tables: changing them converts nothing. Grants outlive a dropped database.",
  example = [[mysql.database { database = "app", charset = "utf8mb4", user = "app" }]],
  subject = "database",
  args = server.args {
    database = { "string", required = true, doc = "Its exact name." },
    present = { "boolean", default = true, doc = "false drops it, with all its data." },
    charset = { "string", doc = "Such as `utf8mb4`." },
    collate = { "string", doc = "Such as `utf8mb4_unicode_ci`." },
    user = { "string", doc = "An account to grant `user_privileges` to, as by `mysql.privileges`." },
    user_hostname = server.user_hostname,
    user_privileges = { "list", default = "ALL", doc = "What `user` gets." },
  },
  prepare = function(args)
    server.prepare(args)
    if
      args.present
      and not args.user
      and (args.user_hostname ~= "localhost" or table.concat(args.user_privileges) ~= "ALL")
    then
      refuse("`user_hostname` and `user_privileges` need `user`")
    end
  end,
  observe = observe,
  exists = function(args, seen)
    return seen.databases[server.as_stored(args, seen.ignores_case).database]
  end,
  owns = "steps",
  steps = function(args)
    local own = { database = args.database, privileges = args.user_privileges }
    return { step(converge, args), args.present and args.user and server.grant(args, own) or nil }
  end,
}
