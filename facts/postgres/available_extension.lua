local psql = require "deploy.tools.psql"

local QUERY = [[
SELECT json_build_object(
  'default_version', default_version,
  'versions', (SELECT coalesce(json_object_agg(version, json_build_object(
    'schema', schema, 'relocatable', relocatable, 'requires', coalesce(requires, '{}')
  )), '{}') FROM pg_available_extension_versions v WHERE v.name = e.name),
  'updates', (SELECT coalesce(json_object_agg(source, targets), '{}') FROM (
    SELECT source, json_object_agg(target, true) AS targets FROM pg_extension_update_paths(e.name)
    WHERE path IS NOT NULL GROUP BY source) u)
) FROM pg_available_extensions e WHERE name = %s;
]]

return fact {
  summary = "An extension that a PostgreSQL server has the files of, or false.",
  details = "It has `default_version`; `versions`, each with `requires`, `relocatable` and any fixed `schema`; and "
    .. "`updates`: by version, the set of those that it can be updated to.",
  args = { { "string", name = "extension", required = true, doc = "Its name." }, psql.login_argument },
  requires = "psql",
  success_codes = {},
  command = function(extension, login)
    return psql.read(login, QUERY:format(psql.literal(extension)))
  end,
  parse = function(out)
    local answer = psql.answer(out)
    return answer:find("%S") and json.decode(answer) or false
  end,
}
