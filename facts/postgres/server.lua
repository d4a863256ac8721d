local psql = require "deploy.tools.psql"

local QUERY = [[
SELECT CASE WHEN has_table_privilege('pg_authid', 'SELECT') THEN 'pg_authid' ELSE 'pg_roles' END AS roles \gset
WITH ties AS (
  SELECT DISTINCT refobjid AS role, coalesce(datname, '') AS place,
    deptype = 'o' AND classid NOT IN ('pg_default_acl'::regclass, 'pg_user_mapping'::regclass) AS owns
  FROM pg_shdepend LEFT JOIN pg_database d ON d.oid = dbid
  WHERE refclassid = 'pg_authid'::regclass AND NOT (deptype = 'o' AND classid = 'pg_database'::regclass)
)
SELECT json_build_object(
  'version', current_setting('server_version_num')::int,
  'user', current_user,
  'password_encryption', current_setting('password_encryption'),
  'shows_passwords', :'roles' = 'pg_authid',
  'roles', (SELECT json_object_agg(rolname, json_build_object(
    'login', rolcanlogin, 'superuser', rolsuper, 'inherit', rolinherit, 'createdb', rolcreatedb,
    'createrole', rolcreaterole, 'replication', rolreplication, 'bypassrls', rolbypassrls,
    'connection_limit', rolconnlimit, 'password', nullif(rolpassword, '********'),
    'ties', (SELECT coalesce(json_object_agg(place, CASE WHEN owns THEN 'owner' ELSE 'grantee' END), '{}')
      FROM (SELECT place, bool_or(owns) AS owns FROM ties WHERE role = r.oid GROUP BY place) t)
  )) FROM :roles r),
  'databases', (SELECT json_object_agg(datname, json_build_object(
    'owner', pg_get_userbyid(datdba), 'encoding', pg_encoding_to_char(encoding), 'lc_collate', datcollate,
    'lc_ctype', datctype, 'tablespace', spcname, 'connection_limit', datconnlimit
  )) FROM pg_database JOIN pg_tablespace t ON t.oid = dattablespace)
);
]]

return fact {
  summary = "A PostgreSQL server: `version` (as 150004), the connected `user`, `password_encryption`, "
    .. "`shows_passwords`, and `roles` and `databases` as the facts of those names give them.",
  args = { psql.login_argument },
  requires = "psql",
  success_codes = {},
  command = function(login)
    return psql.read(login, QUERY)
  end,
  parse = function(out)
    local server = json.decode(psql.answer(out))
    for _, role in pairs(server.roles) do
      role.password = role.password and secret.wrap(role.password)
    end
    return server
  end,
}
