local psql = require "deploy.tools.psql"

return fact {
  summary = "PostgreSQL's own name for an encoding, such as `LATIN1` for `iso-8859-1`, or false if it has none.",
  args = { { "string", name = "encoding", required = true, doc = "Any spelling." }, psql.login_argument },
  requires = "psql",
  success_codes = {},
  command = function(encoding, login)
    return psql.read(login, ("SELECT pg_encoding_to_char(pg_char_to_encoding(%s));"):format(psql.literal(encoding)))
  end,
  parse = function(out)
    return psql.answer(out):match("%S+") or false
  end,
}
