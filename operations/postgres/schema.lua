local contents = require "operations.postgres._contents"
local psql = require "deploy.tools.psql"
local server = require "deploy.databases.postgres_server"

---@param args table
---@param named PostgresObjects
---@return boolean
local function is_itself(args, named)
  return named.kind == "schema" and named.name == args.schema
end

---@param args table
---@param owner string
---@return Change
local function create(args, owner)
  local sql = ("CREATE SCHEMA %s AUTHORIZATION %s;"):format(psql.name(args.schema), psql.name(owner))
  local fields = { target = ("%s in %s"):format(args.schema, args.database), after = { owner = owner } }
  return change.create(contents.change(args, fields, sql, {
    server = function(state)
      if state.roles[owner] then
        state.roles[owner].ties[args.database] = "owner"
      end
    end,
    contents = function(found)
      found.schemas[args.schema] = { owner = owner, dependents = {} }
    end,
    grants = function(found, named)
      if is_itself(args, named) then
        local grants = { [owner] = { CREATE = "granted", USAGE = "granted" } }
        return { [args.schema] = { sql = psql.name(args.schema), owner = owner, grants = grants } }
      end
      return named.schema == args.schema and not named.name and {} or found
    end,
  }))
end

---@param args table
---@param current table
---@return Change
local function hand_over(args, current)
  local sql = ("ALTER SCHEMA %s OWNER TO %s;"):format(psql.name(args.schema), psql.name(args.owner))
  local fields = {
    target = ("%s in %s"):format(args.schema, args.database),
    before = { owner = current.owner },
    after = { owner = args.owner },
    -- The old owner may have nothing left in the database.
    stale = { facts.postgres.server },
  }
  return change.update(contents.change(args, fields, sql, {
    contents = function(found)
      found.schemas[args.schema] = merge(current, { owner = args.owner })
    end,
    grants = function(found, named)
      if found and is_itself(args, named) then
        server.hand_over(found[args.schema], args.owner)
      end
      return found
    end,
  }))
end

return operation {
  summary = "Keep a schema in a PostgreSQL database, with its owner, or drop it.",
  details = "A new owner does not get the objects in it. Only an empty schema is dropped, unless `drop_data` is set.",
  example = [[postgres.schema { schema = "billing", database = "app", owner = "app", _sudo_user = "postgres" }]],
  subject = "schema",
  args = server.args {
    schema = { "string", required = true, doc = "Its exact name." },
    database = { "string", required = true, doc = "The database." },
    owner = { "string", doc = "The role that owns it. By default a new one is the login's." },
    present = { "boolean", default = true, doc = "false drops it." },
    drop_data = {
      "boolean",
      default = false,
      doc = "With `present = false`, also drop all that it holds, and what depends on that in other schemas.",
    },
  },
  prepare = function(args)
    contents.prepare(args, "schema", "owner")
    if args.schema:find("^pg_") or args.schema == "information_schema" then
      refuse(("PostgreSQL reserves the schema name %s"):format(args.schema))
    end
  end,
  observe = function(args, seen)
    return contents.observe(args, seen, {})
  end,
  exists = function(args, seen)
    return seen.contents and seen.contents.schemas[args.schema]
  end,
  owns = function(args, seen)
    local list, exists =
      server.needed(args, seen.server, args.owner), seen.contents and seen.contents.schemas[args.schema]
    local label = ("%s's schema %s"):format(args.database, args.schema)
    list[#list + 1] = args.present and server.resource(args, "data", label, exists) or nil
    return list
  end,
  plan = function(args, seen)
    local current = seen.contents and seen.contents.schemas[args.schema]
    if not args.present then
      return current
          and contents.drop(args, "schema", current.dependents, {
            contents = function(found)
              found.schemas[args.schema] = nil
            end,
            grants = function(found, named)
              return not is_itself(args, named) and named.schema ~= args.schema and found
            end,
          })
        or nil
    elseif not seen.contents then
      missing(("the database %s does not exist"):format(args.database))
    elseif args.owner and not seen.server.roles[args.owner] then
      missing(("the role %s does not exist"):format(args.owner))
    elseif not current then
      return create(args, args.owner or seen.server.user)
    end
    return args.owner and args.owner ~= current.owner and hand_over(args, current) or nil
  end,
}
