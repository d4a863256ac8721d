local contents = require "operations.postgres._contents"
local grants = require "deploy.databases.grants"
local objects = require "deploy.databases.postgres_objects"
local psql = require "deploy.tools.psql"
local server = require "deploy.databases.postgres_server"

local KINDS = { tables = "table", sequences = "sequence", functions = "routine", types = "type" }

---@param args table
---@param creator string
---@param after Privileges
---@return string
local function statements(args, creator, after)
  local start = ("ALTER DEFAULT PRIVILEGES FOR ROLE %s IN SCHEMA %s"):format(psql.name(creator), psql.name(args.schema))
  local role = args.role == "public" and "PUBLIC" or psql.name(args.role)
  local lines = { ("%s REVOKE ALL ON %s FROM %s;"):format(start, args.on, role) }
  for name, level in pairs(after) do
    local option = level == "grantable" and " WITH GRANT OPTION" or ""
    lines[#lines + 1] = ("%s GRANT %s ON %s TO %s%s;"):format(start, name, args.on, role, option)
  end
  return table.concat(lines, "\n")
end

--- The table of roles and their privileges, which is added to the schema if it has none.
---@param schema table
---@param creator string
---@param on string
---@return table<string, Privileges>
local function defaults_in(schema, creator, on)
  schema.defaults = merge({ [creator] = { [on] = {} } }, schema.defaults)
  return schema.defaults[creator][on]
end

return operation {
  summary = "Keep the privileges that a PostgreSQL role gets on objects that are yet to be made in a schema.",
  details = "They hold only for what `creator` makes. Objects that exist are for `postgres.privileges`.",
  example = [[postgres.default_privileges { role = "report", database = "app", privileges = "SELECT" }]],
  subject = "role",
  args = server.args {
    role = { "string", required = true, doc = "The role, or `public` for everyone." },
    database = { "string", required = true, doc = "The database." },
    schema = { "string", default = "public", doc = "The schema." },
    creator = { "string", doc = "The role that will make the objects. By default the login's." },
    on = {
      "string",
      default = "tables",
      choices = { "tables", "sequences", "functions", "types" },
      doc = "The kind of object.",
    },
    privileges = { "list", required = true, doc = "Such as `SELECT` or `ALL`." },
    present = { "boolean", default = true, doc = "false takes them away." },
    with_grant_option = { "boolean", doc = "Whether the role may pass them on." },
    exclusive = { "boolean", default = false, doc = "Also take away the role's others for these objects." },
  },
  prepare = function(args)
    server.prepare(args, "role", "database", "schema", "creator")
    args.role, args.privileges = args.role == "PUBLIC" and "public" or args.role, grants.names(args.privileges, {})
    grants.check(args)
    grants.expand(args.privileges, objects.privileges[KINDS[args.on]], "a " .. KINDS[args.on])
  end,
  observe = function(args, seen)
    return contents.observe(args, seen, {})
  end,
  plan = function(args, seen)
    local creator, roles = args.creator or seen.server.user, seen.server.roles
    local absent = args.role ~= "public" and not roles[args.role] and "the role " .. args.role
      or not roles[creator] and "the role " .. creator
      or not seen.contents and "the database " .. args.database
      or not seen.contents.schemas[args.schema] and ("the schema %s in %s"):format(args.schema, args.database)
    if absent then
      return args.present and missing(absent .. " does not exist") or nil, absent .. " does not exist"
    end
    local held = defaults_in(merge(seen.contents.schemas[args.schema]), creator, args.on)[args.role] or {}
    local known = objects.privileges_in(KINDS[args.on], seen.server.version)
    local after = grants.outcome(held, grants.expand(args.privileges, known, "a " .. KINDS[args.on]), args)
    if grants.shown(held) == grants.shown(after) then
      return nil
    end
    local fields = {
      target = ("%s on %s's new %s in %s.%s"):format(args.role, creator, args.on, args.database, args.schema),
      before = grants.shown(held),
      after = grants.shown(after),
    }
    return change.update(contents.change(args, fields, statements(args, creator, after), {
      server = function(state)
        for _, name in ipairs(next(after) and { args.role, creator } or {}) do
          local ties = state.roles[name] and state.roles[name].ties or {}
          ties[args.database] = ties[args.database] or "grantee"
        end
      end,
      contents = function(found)
        defaults_in(found.schemas[args.schema] or {}, creator, args.on)[args.role] = after
      end,
    }))
  end,
}
