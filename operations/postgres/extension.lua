local contents = require "operations.postgres._contents"
local differences = require "deploy.databases.differences"
local psql = require "deploy.tools.psql"
local server = require "deploy.databases.postgres_server"

--- Puts the extension, or with nil takes it out, in a value of `facts.postgres.contents`.
---@param found table
---@param name string
---@param extension table?
---@param requires string[]
local function record(found, name, extension, requires)
  local label = "extension " .. name
  for _, others in ipairs(found.extensions[name] and { found.schemas, found.extensions } or {}) do
    for _, other in pairs(others) do
      local kept = {}
      for _, dependent in ipairs(other.dependents) do
        kept[#kept + 1] = dependent ~= label and dependent or nil
      end
      other.dependents = kept
    end
  end
  found.extensions[name] = extension
  if extension then
    local schema = found.schemas[extension.schema] or { owner = unknown(), dependents = {} }
    found.schemas[extension.schema], schema.dependents = schema, lists.with(schema.dependents, { label })
  end
  for _, required in ipairs(requires) do
    table.insert((found.extensions[required] or { dependents = {} }).dependents, label)
  end
end

--- Refuses a version or a schema that the server would, and gives what it knows of that version.
---@param args table
---@param seen table
---@param after table The `version` and `schema` that change.
---@return table
local function check(args, seen, after)
  local current, name = seen.contents.extensions[args.extension], args.extension
  local known = seen.available.versions[after.version or current.version]
  if current and after.version and not (seen.available.updates[current.version] or {})[after.version] then
    missing(("the server has no update of %s from version %s to %s"):format(name, current.version, after.version))
  elseif not current and not known then
    missing(("the server has no version %s of %s"):format(after.version, name))
  end
  known = known or { requires = {}, relocatable = current.relocatable }
  if after.schema and known.schema and after.schema ~= known.schema then
    refuse(("%s can only be in the schema %s"):format(name, known.schema))
  elseif after.schema and current and not known.relocatable then
    refuse(("%s cannot be moved out of the schema %s; leave `schema` out"):format(name, current.schema))
  elseif after.schema and not known.schema and not seen.contents.schemas[after.schema] then
    missing(("the schema %s does not exist in %s"):format(after.schema, args.database))
  end
  return known
end

---@param args table
---@param seen table
---@param before table?
---@param after table
---@return Change
local function keep(args, seen, before, after)
  local current, known = seen.contents.extensions[args.extension], check(args, seen, after)
  local name, lacking = psql.name(args.extension), {}
  for _, required in ipairs(known.requires) do
    lacking[#lacking + 1] = not seen.contents.extensions[required] and required or nil
  end
  if lacking[1] and (current or not args.cascade) then
    local advice = current and "" or ", or set `cascade = true`"
    missing(("%s requires %s; name that on an earlier line%s"):format(args.extension, lacking[1], advice))
  end
  local version, schema = after.version and psql.literal(after.version), after.schema and psql.name(after.schema)
  local sql = not current
      and ("CREATE EXTENSION %s VERSION %s SCHEMA %s%s;"):format(name, version, schema, lacking[1] and " CASCADE" or "")
    or (version and ("ALTER EXTENSION %s UPDATE TO %s;"):format(name, version) or "")
      .. (schema and ("ALTER EXTENSION %s SET SCHEMA %s;"):format(name, schema) or "")
  local fields = {
    target = ("%s in %s"):format(args.extension, args.database),
    before = before,
    after = after,
    reason = lacking[1] and "it brings " .. table.concat(lacking, ", "),
    stale = { facts.postgres.grants, lacking[1] and facts.postgres.contents or nil },
  }
  return change[current and "update" or "create"](contents.change(args, fields, sql, {
    contents = function(found)
      record(found, args.extension, merge(current or { tables = {}, dependents = {} }, after), known.requires)
    end,
  }))
end

---@param args table
---@param current table
---@return Change
local function drop(args, current)
  local lost = { table.unpack(current.dependents) }
  for _, name in ipairs(current.tables) do
    lost[#lost + 1] = "its table " .. name
  end
  return contents.drop(args, "extension", lost, {
    contents = function(found)
      record(found, args.extension, nil, {})
    end,
  })
end

---@param args table
---@param name string
---@param seen table
---@return Resource
local function resource(args, name, seen)
  local label, own = ("%s's extension %s"):format(args.database, name), { database = args.database, extension = name }
  return server.resource(args, "postgres.extension", label, seen.contents.extensions[name] ~= nil, own)
end

return operation {
  summary = "Keep an extension in a PostgreSQL database, with its version and schema, or drop it.",
  details = "Its files must be on the server already. An extension that anything depends on, or that has tables of "
    .. "its own, is not dropped unless `drop_data` is set.",
  example = [[postgres.extension { extension = "pg_trgm", database = "app", _sudo_user = "postgres" }]],
  subject = "extension",
  args = server.args {
    extension = { "string", required = true, doc = "Its exact name." },
    database = { "string", required = true, doc = "The database." },
    version = {
      "string",
      doc = '"latest" is the default of the server\'s files, which a new one gets. Without one, it is never updated.',
    },
    schema = { "string", doc = "Where its objects are. A new one goes in `public`, unless it names its own schema." },
    cascade = { "boolean", default = false, doc = "Also create the extensions that it requires. It drops nothing." },
    present = { "boolean", default = true, doc = "false drops it." },
    drop_data = {
      "boolean",
      default = false,
      doc = "With `present = false`, also drop its tables, and the columns, indexes and other objects that use it.",
    },
  },
  prepare = function(args)
    contents.prepare(args, "extension", "schema")
  end,
  observe = function(args, seen)
    local available = args.present and facts.postgres.available_extension(args.extension, args.connection)
    return contents.observe(args, seen, { available = available })
  end,
  exists = function(args, seen)
    return seen.contents and seen.contents.extensions[args.extension]
  end,
  owns = function(args, seen)
    local list = server.needed(args, seen.server)
    if args.present and seen.contents and seen.available then
      local current = seen.contents.extensions[args.extension]
      local versions, version = seen.available.versions, current and current.version or args.version
      for _, required in ipairs((versions[version] or versions[seen.available.default_version] or {}).requires or {}) do
        list[#list + 1] = merge(resource(args, required, seen), { implied = true })
      end
      list[#list + 1] = resource(args, args.extension, seen)
    end
    return list
  end,
  plan = function(args, seen)
    local current, available = seen.contents and seen.contents.extensions[args.extension], seen.available
    if not args.present then
      return current and drop(args, current) or nil
    elseif not seen.contents then
      missing(("the database %s does not exist"):format(args.database))
    elseif not available then
      missing(("the server lacks the files of the extension %s; install its package"):format(args.extension))
    end
    local version = args.version ~= "latest" and args.version or available.default_version
    if not version and (args.version or not current) then
      refuse(("%s has no default version; give `version`"):format(args.extension))
    elseif not current then
      local schema = args.schema or (available.versions[version] or {}).schema or "public"
      return keep(args, seen, nil, { version = version, schema = schema })
    end
    local before, after = differences(
      { "version", "schema" },
      current,
      { version = args.version and version, schema = args.schema }
    )
    return next(after) and keep(args, seen, before, after) or nil
  end,
}
