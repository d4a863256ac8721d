-- Talking to PostgreSQL. SQL goes through stdin and the login through the environment.

local psql = {}

--- Where and as whom to connect. What is nil is left to psql.
---@class PostgresLogin
---@field user string?
---@field password string|Secret|nil
---@field host string?
---@field port string|integer|nil
---@field database string?

local SQL_ERROR = 3

psql.login_argument = {
  "table",
  name = "login",
  doc = "Any of `user`, `password`, `host`, `port` and `database`, as an operation's `psql_` arguments.",
}

---@param text string
---@return string
function psql.name(text)
  return '"' .. text:gsub('"', '""') .. '"'
end

--- It means the same whatever `standard_conforming_strings` is.
---@param text string
---@return string
function psql.literal(text)
  return "E'" .. text:gsub("[\\']", "%0%0") .. "'"
end

---@param login PostgresLogin?
---@param sql any
---@param database string?
---@return Command
function psql.command(login, sql, database)
  login = login or {}
  return {
    "psql",
    "--no-psqlrc",
    "--no-password",
    "--quiet",
    "--no-align",
    "--tuples-only",
    "--set=ON_ERROR_STOP=1",
    -- Any other level quotes the statement, with its passwords.
    "--set=VERBOSITY=terse",
    env = {
      PGUSER = login.user,
      PGPASSWORD = login.password,
      PGHOST = login.host,
      PGPORT = login.port and tostring(login.port),
      PGDATABASE = database or login.database or "postgres",
      PGCLIENTENCODING = "UTF8",
      PGCONNECT_TIMEOUT = "30",
    },
    stdin = sql,
  }
end

--- A query of the catalogs, which nobody's schema can shadow.
---@param login PostgresLogin?
---@param sql string|Secret
---@param database string?
---@return Command
function psql.read(login, sql, database)
  return psql.command(login, "SET search_path = pg_catalog, pg_temp;\n" .. sql, database)
end

--- Whether a read failed because there is no such database.
---@param out Output
---@param database string
---@return boolean
function psql.lacks_database(out, database)
  return out.exit_code ~= 0 and out.stderr:find('database "' .. database .. '" does not exist', 1, true) ~= nil
end

--- What a read printed.
---@param out Output
---@return string
function psql.answer(out)
  local why = out.stderr:gsub("could not change directory[^\n]*\n", ""):gsub("%s+", " "):gsub("^psql: error: ", "")
  if out.exit_code == SQL_ERROR then
    refuse("PostgreSQL answered: " .. why)
  elseif out.exit_code ~= 0 then
    local is_login = why:find('role ".*" does not exist') or why:find("Peer authentication")
    missing("cannot reach PostgreSQL: " .. why .. (is_login and '(try `_sudo_user = "postgres"`)' or ""))
  end
  return out.stdout
end

--- Tells one server from another.
---@param login PostgresLogin?
---@return string
function psql.address(login)
  local name = login and login.host or "localhost"
  local is_local = name == "localhost" or name == "127.0.0.1" or name == "::1" or name:find("^/")
  return (is_local and "" or name) .. ":" .. (login and login.port or 5432)
end

---@param a PostgresLogin?
---@param b PostgresLogin?
---@return boolean
function psql.same_server(a, b)
  return psql.address(a) == psql.address(b)
end

return psql
