local psql = require "deploy.tools.psql"

-- `parts` is each extension, its members, and what goes with those, such as a type's array or a view's rule.
local QUERY = [[
WITH RECURSIVE parts (extension, classid, objid) AS (
  SELECT extname, 'pg_extension'::regclass::oid, oid FROM pg_extension
  UNION SELECT extension, d.classid, d.objid FROM parts p JOIN pg_depend d
    ON (d.refclassid, d.refobjid) = (p.classid, p.objid) AND deptype IN ('e', 'i', 'a')
), needs AS (
  SELECT refclassid, refobjid, d.classid, d.objid, objsubid, extension
  FROM pg_depend d LEFT JOIN parts p USING (classid, objid) WHERE deptype = 'n'
), by_role AS (
  SELECT defaclnamespace AS place, defaclrole AS creator, defaclobjtype AS kind, grantee,
    json_object_agg(privilege_type, CASE WHEN is_grantable THEN 'grantable' ELSE 'granted' END) AS held
  FROM pg_default_acl, aclexplode(defaclacl) WHERE defaclnamespace <> 0 GROUP BY 1, 2, 3, 4
), by_kind AS (
  SELECT place, creator,
    CASE kind WHEN 'r' THEN 'tables' WHEN 'S' THEN 'sequences' WHEN 'f' THEN 'functions' ELSE 'types' END AS kind,
    json_object_agg(CASE grantee WHEN 0 THEN 'public' ELSE pg_get_userbyid(grantee) END, held) AS roles
  FROM by_role GROUP BY 1, 2, 3
), by_creator AS (
  SELECT place, creator, json_object_agg(kind, roles) AS kinds FROM by_kind GROUP BY 1, 2
)
SELECT json_build_object(
  'schemas', (SELECT coalesce(json_object_agg(nspname, json_build_object(
    'owner', pg_get_userbyid(nspowner),
    'defaults', (SELECT json_object_agg(pg_get_userbyid(creator), kinds) FROM by_creator WHERE place = s.oid),
    'dependents', (SELECT $dependents WHERE (refclassid, refobjid) = ('pg_namespace'::regclass, s.oid) $first)
  )), '{}') FROM pg_namespace s WHERE nspname !~ '^pg_(toast|temp)'),
  'extensions', (SELECT coalesce(json_object_agg(extname, json_build_object(
    'version', extversion, 'schema', nspname, 'relocatable', extrelocatable,
    'tables', (SELECT coalesce(json_agg(c.oid::regclass ORDER BY relname), '[]') FROM parts JOIN pg_class c
      ON (classid, objid) = ('pg_class'::regclass, c.oid) WHERE extension = extname AND relkind IN ('r', 'p')),
    'dependents', (SELECT $dependents WHERE extension IS DISTINCT FROM extname
      AND (refclassid, refobjid) IN (SELECT classid, objid FROM parts WHERE extension = extname) $first)
  )), '{}') FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace)
);
]]
QUERY = QUERY:gsub("%$(%a+)", {
  dependents = "coalesce(json_agg(name), '[]') FROM (SELECT DISTINCT extension IS NOT NULL, "
    .. "coalesce('extension ' || extension, pg_describe_object(classid, objid, objsubid)) AS name FROM needs",
  first = "ORDER BY 1, 2 LIMIT 5) some_of_them",
})

return fact {
  summary = "The `schemas` and `extensions` of a PostgreSQL database, by name, or false if it does not exist.",
  details = "A schema has `owner`, and any `defaults`: the privileges on new objects, by creator, kind and role. "
    .. "An extension has `version`, `schema`, `relocatable` and its own `tables`. "
    .. "Both have `dependents`: up to five of the objects that would be dropped with them.",
  args = { { "string", name = "database", required = true, doc = "The database." }, psql.login_argument },
  requires = "psql",
  success_codes = {},
  command = function(database, login)
    return psql.read(login, QUERY, database)
  end,
  parse = function(out, database)
    return not psql.lacks_database(out, database) and json.decode(psql.answer(out))
  end,
}
