local objects = require "deploy.databases.postgres_objects"
local psql = require "deploy.tools.psql"

local RELATIONS = "relname AS name, c.oid::regclass::text AS sql, relowner AS owner, relacl AS acl, '%s' AS type "
  .. "FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = $schema AND relkind IN (%s)"

local SOURCES = {
  database = "datname AS name, quote_ident(datname) AS sql, datdba AS owner, datacl AS acl, 'd' AS type "
    .. "FROM pg_database",
  schema = "nspname AS name, quote_ident(nspname) AS sql, nspowner AS owner, nspacl AS acl, 'n' AS type "
    .. "FROM pg_namespace",
  table = RELATIONS:format("r", "'r', 'p', 'v', 'm', 'f'"),
  sequence = RELATIONS:format("s", "'S'"),
  routine = "p.oid::regprocedure::text AS name, p.oid::regprocedure::text AS sql, proowner AS owner, proacl AS acl, "
    .. "'f' AS type FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace WHERE nspname = $schema",
}

-- A superuser grants and revokes in the owner's name. What any other role granted is that role's to revoke.
local QUERY = [[
SELECT coalesce(json_object_agg(name, json_build_object('sql', sql, 'owner', pg_get_userbyid(owner), 'grants', (
  SELECT coalesce(json_object_agg(role, held), '{}') FROM (
    SELECT CASE grantee WHEN 0 THEN 'public' ELSE pg_get_userbyid(grantee) END AS role,
      json_object_agg(privilege_type, CASE WHEN is_grantable THEN 'grantable' ELSE 'granted' END) AS held
    FROM aclexplode(coalesce(acl, acldefault(type::"char", owner)))
    WHERE grantor = owner OR pg_get_userbyid(grantor) = current_user GROUP BY grantee
  ) g
))), '{}') FROM (SELECT $source) o WHERE $name IS NULL OR name = $name
HAVING count(*) > 0 OR $name IS NULL AND EXISTS (SELECT FROM pg_namespace WHERE nspname = $schema);
]]

return fact {
  summary = "The PostgreSQL objects that `on` names, by name, or false if they do not exist. Each has `owner`, "
    .. "its name in `sql`, and `grants`: by role, by privilege, `granted` or `grantable`.",
  args = {
    { "string", name = "database", required = true, doc = "The database." },
    { "string", name = "on", default = "database", doc = "As for `postgres.privileges`." },
    psql.login_argument,
  },
  requires = "psql",
  success_codes = {},
  command = function(database, on, login)
    local named = objects.parse(on, database)
    local values =
      { schema = psql.literal(named.schema or ""), name = named.name and psql.literal(named.name) or "NULL" }
    local query = QUERY:gsub("%$source", SOURCES[named.kind]):gsub("%$(%a+)", values)
    return psql.read(login, query, named.kind ~= "database" and database or nil)
  end,
  parse = function(out, database)
    if psql.lacks_database(out, database) then
      return false
    end
    local answer = psql.answer(out)
    return answer:find("%S") and json.decode(answer) or false
  end,
}
