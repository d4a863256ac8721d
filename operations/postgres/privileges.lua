local grant = require "deploy.databases.postgres_grant"
local grants = require "deploy.databases.grants"
local objects = require "deploy.databases.postgres_objects"
local psql = require "deploy.tools.psql"
local server = require "deploy.databases.postgres_server"

--- Refuses to revoke by name what the role would still have as everyone does. `ALL` means only its own grants.
---@param args table
---@param name string
---@param object table
local function check_not_public(args, name, object)
  for _, privilege in ipairs(not args.present and args.role ~= "public" and args.privileges or {}) do
    if (object.grants.public or {})[privilege] then
      local message = '%s would keep %s on %s, since `public` has it; revoke it from `role = "public"` on an earlier '
        .. "line, or use `exclusive = true` to limit only the role's own grants"
      missing(message:format(args.role, privilege, name))
    end
  end
end

--- One privilege on one object, or the option to pass it on.
---@param args table
---@param name string The object.
---@param privilege string
---@param is_option boolean
---@param exists any
---@return Resource
local function resource(args, name, privilege, is_option, exists)
  local kind, schema = args.named.kind, args.named.schema
  local is_relation = kind == "table" or kind == "sequence"
  local on = is_relation and ("%s %s.%s"):format(kind, psql.name(schema), psql.name(name)) or args.on
  local what = ("%s%s on the %s %s%s%s"):format(
    is_option and "the grant option for " or "",
    privilege,
    kind,
    is_relation and schema .. "." or "",
    name,
    kind == "database" and "" or " in " .. args.database
  )
  return server.resource(args, "postgres.privilege", what .. " for " .. args.role, exists, {
    role = args.role,
    database = args.database,
    on = on,
    object = name,
    privilege = privilege,
    is_option = is_option,
  })
end

return operation {
  summary = "Grant privileges to a PostgreSQL role, or revoke them, and leave all others.",
  details = "It owns the role's direct grants from the object's owner. What the role has through `public`, another "
    .. "role or another grantor is neither counted nor revoked, but revoking by name a privilege that `public` has "
    .. "is refused. `all tables in schema` means those that exist when it runs, views included, and changes "
    .. "them in one transaction. Names keep their case.",
  example = [[postgres.privileges {
  role = "report",
  database = "app",
  on = "all tables in schema public",
  privileges = "SELECT",
}]],
  subject = "role",
  args = server.args {
    role = { "string", required = true, doc = "The role, or `public` for everyone." },
    database = { "string", required = true, doc = "The database." },
    on = {
      "string",
      default = "database",
      doc = "`database`, `schema NAME`, `table NAME`, `sequence NAME`, or `all tables in schema NAME` (also "
        .. "`sequences`, `routines`). A table or sequence is in `public` unless written `SCHEMA.NAME`.",
    },
    privileges = { "list", required = true, doc = "Such as `CONNECT`, `SELECT` or `ALL`." },
    present = { "boolean", default = true, doc = "false revokes them." },
    with_grant_option = { "boolean", doc = "Whether the role may pass them on." },
    exclusive = { "boolean", default = false, doc = "Also revoke the role's other privileges on these objects." },
  },
  prepare = function(args)
    server.prepare(args, "role", "database")
    args.role = args.role == "PUBLIC" and "public" or args.role
    args.named = objects.parse(args.on, args.database)
    args.privileges = grants.names(args.privileges, { TEMP = "TEMPORARY" })
    grants.check(args)
    grants.expand(args.privileges, objects.privileges[args.named.kind], "a " .. args.named.kind)
  end,
  observe = function(args, seen)
    local found = facts.postgres.grants(args.database, args.on, args.connection)
    return server.observe(args, seen, { server = facts.postgres.server(args.connection), found = found })
  end,
  plan = function(args, seen)
    local named = args.named
    local absent = args.role ~= "public" and not seen.server.roles[args.role] and "the role " .. args.role
      or not seen.server.databases[args.database] and "the database " .. args.database
      or not seen.found
        and ("the %s %s in %s"):format(named.name and named.kind or "schema", named.name or named.schema, args.database)
    if absent then
      return args.present and missing(absent .. " does not exist") or nil, absent .. " does not exist"
    end
    local wanted =
      grants.expand(args.privileges, objects.privileges_in(named.kind, seen.server.version), "a " .. named.kind)
    return grant.change(args, seen.found, function(name, held)
      check_not_public(args, name, seen.found[name])
      return grants.outcome(held, wanted, args)
    end)
  end,
  owns = function(args, seen)
    local list = server.needed(args, seen.server, args.present and args.role or nil)
    local wanted = args.present
      and grants.expand(args.privileges, objects.privileges_in(args.named.kind, seen.server.version), "")
    for name, object in pairs(wanted and seen.found or {}) do
      for privilege in pairs(wanted or {}) do
        local held = (object.grants[args.role] or {})[privilege]
        list[#list + 1] = resource(args, name, privilege, false, held)
        list[#list + 1] = args.with_grant_option and resource(args, name, privilege, true, held == "grantable") or nil
      end
    end
    return list
  end,
}
