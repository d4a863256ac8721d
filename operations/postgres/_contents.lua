-- What `postgres.schema` and `postgres.extension` share: both are in one database, and may have data depend on them.

local psql = require "deploy.tools.psql"
local server = require "deploy.databases.postgres_server"

local contents = {}

--- What a new database holds, if its template is as PostgreSQL ships it.
---@param release integer
---@return table
function contents.fresh(release)
  return {
    schemas = {
      public = { owner = release < 150000 and "postgres" or "pg_database_owner", dependents = {} },
      pg_catalog = { owner = "postgres", dependents = {} },
    },
    extensions = { plpgsql = { version = "1.0", schema = "pg_catalog", tables = {}, dependents = {} } },
  }
end

--- Checks the arguments, of which `...` hold names.
---@param args table
---@param ... string
function contents.prepare(args, ...)
  server.prepare(args, "database", ...)
  if args.drop_data and args.present then
    refuse("`drop_data` goes with `present = false`")
  end
end

--- For `observe`: the server, what the database holds, and `more`.
---@param args table
---@param seen table
---@param more table
---@return table
function contents.observe(args, seen, more)
  more.server = facts.postgres.server(args.connection)
  more.contents = facts.postgres.contents(args.database, args.connection)
  return server.observe(args, seen, more)
end

--- Gives a change its command and its effect on the facts of `args.database`.
---@param args table
---@param fields Change
---@param sql string
---@param edits { server: fun(state: table)?, contents: fun(found: table)?, grants: function? }
---@return Change
function contents.change(args, fields, sql, edits)
  fields.run = psql.read(args.connection, "BEGIN;\n" .. sql .. "\nCOMMIT;", args.database)
  return server.foreseen(args, fields, edits.server, function(found, database, named)
    if edits.grants and database == args.database then
      return edits.grants(found, named)
    end
    return found
  end, function(found, database)
    if found and edits.contents and database == args.database then
      edits.contents(found)
    end
    return found
  end)
end

--- The change that drops it, or a refusal if more would go than the call allows.
---@param args table
---@param kind "schema"|"extension"
---@param lost string[] Some of what would go with it.
---@param edits table As for `contents.change`, if nothing else goes.
---@return Change
function contents.drop(args, kind, lost, edits)
  local target, listed = ("%s in %s"):format(args[kind], args.database), table.concat(lost, ", ")
  if lost[1] and not args.drop_data then
    refuse(("the %s %s would take with it %s; set `drop_data = true` to lose that"):format(kind, target, listed))
  end
  local fields = { target = target, stale = { facts.postgres.server } }
  if lost[1] then
    fields.reason = "all that depends on it is lost, such as " .. listed
    fields.stale = { facts.postgres.server, facts.postgres.contents, facts.postgres.grants }
  elseif kind == "extension" then
    table.insert(fields.stale, facts.postgres.grants)
  end
  local sql = ("DROP %s %s %s;"):format(kind:upper(), psql.name(args[kind]), lost[1] and "CASCADE" or "RESTRICT")
  return change.delete(contents.change(args, fields, sql, edits))
end

return contents
