-- What the PostgreSQL operations share: the login arguments, what they own, and what a change does to the facts.

local logins = require "deploy.databases.logins"
local objects = require "deploy.databases.postgres_objects"
local psql = require "deploy.tools.psql"
local sql = require "deploy.databases.operations"

local server = { PREFIX = "psql_", PASSWORD_VARIABLE = "PGPASSWORD" }

local LONGEST_NAME = 63

--- Keeps the statements that follow out of the server's log and statistics. Only a superuser may.
server.UNLOGGED = [[
SELECT count(set_config(name, quiet, false)) FROM pg_settings JOIN (VALUES
  ('log_statement', 'none'), ('log_min_error_statement', 'panic'), ('log_min_duration_statement', '-1'),
  ('log_min_duration_sample', '-1'), ('pg_stat_statements.track_utility', 'off'), ('pgaudit.log', 'none')
) AS wanted (name, quiet) USING (name) WHERE current_setting('is_superuser') = 'on' \gset
]]

---@param own table<string, Argument>
---@return table<string, Argument>
function server.args(own)
  return merge({
    psql_user = {
      "string",
      doc = 'The role to log in as. By default the acting user, as with `_sudo_user = "postgres"`.',
    },
    psql_password = { "secret", doc = "Its password." },
    psql_host = { "string", doc = "The server's address or socket folder, as the host sees it." },
    psql_port = { "integer|string", doc = "The server's port." },
    psql_database = { "string", doc = "The database to connect to. By default `postgres`." },
  }, own)
end

--- Checks the arguments that hold names, and adds `connection`.
---@param args table
---@param ... string
function server.prepare(args, ...)
  sql.check_login(args, "psql_")
  for _, key in ipairs { ... } do
    local name = args[key]
    -- The server would cut a longer one short, and so act on another name.
    if name and (name == "" or #name > LONGEST_NAME or not utf8.len(name)) then
      refuse(("`%s` must be 1 to %d bytes of UTF-8"):format(key, LONGEST_NAME))
    end
  end
  if args.connection_limit and args.connection_limit < -1 then
    refuse("`connection_limit` must be 0 or more, or -1 for no limit")
  end
  args.connection = {
    user = args.psql_user,
    password = args.psql_password and secret.wrap(args.psql_password),
    host = args.psql_host,
    port = args.psql_port,
    database = args.psql_database,
  }
  logins.note(server.PREFIX, args.connection)
end

---@param login PostgresLogin
---@return Fact
function server.admits(login)
  return facts.postgres.admits(login)
end

--- For `owns`. The label tells it from all else on the server.
---@param args table
---@param kind string
---@param label string
---@param exists any
---@param own table? The arguments of its removal.
---@return Resource
function server.resource(args, kind, label, exists, own)
  local resource = { kind = kind, label = label, exists = exists, args = own }
  return logins.resource("postgres " .. psql.address(args.connection), args.connection, resource)
end

---@param args table
---@param name string
---@param exists any
---@return Resource
function server.role_resource(args, name, exists)
  return server.resource(args, "postgres.role", "the role " .. name, exists, { role = name })
end

--- The roles that a call cannot do without: its login's, and `role`.
---@param args table
---@param state table The value of `facts.postgres.server`.
---@param role string?
---@return Resource[]
function server.needed(args, state, role)
  local list = {}
  for _, name in ipairs { state.user, role ~= state.user and role or nil } do
    list[#list + 1] = state.roles[name] and merge(server.role_resource(args, name, true), { implied = true })
  end
  return list
end

--- What a role owns, in words.
---@param name string
---@param state table
---@return string[]
function server.possessions(name, state)
  local owned = {}
  for database, its in pairs(state.databases) do
    owned[#owned + 1] = its.owner == name and "the database " .. database or nil
  end
  for place, tie in pairs(state.roles[name].ties) do
    owned[#owned + 1] = tie == "owner" and (place == "" and "a tablespace" or "objects in " .. place) or nil
  end
  return owned
end

--- For `observe`: the `wanted` facts, once the login is known to work.
---@param args table
---@param seen table
---@param wanted table
---@return table
function server.observe(args, seen, wanted)
  local login = args.connection
  local admits = (login.user or login.database) and server.admits(login)
  return sql.once_admitted(seen, admits, facts.postgres.query("SELECT 1", login), wanted)
end

--- For `observe`, where it matters which database is connected to: whether psql by itself would choose another.
---@param args table
---@return Fact|false|nil
function server.own_database(args)
  local is_open = not args.psql_database and args.psql_user and args.psql_user ~= "postgres"
  return is_open and facts.postgres.query("SELECT 1 FROM pg_database WHERE datname = session_user", args.connection)
end

---@param args table
---@param own_database string[]|false|nil
function server.check_database(args, own_database)
  if own_database and own_database[1] then
    refuse(('this would use the database postgres; set `psql_database` to %q or "postgres"'):format(args.psql_user))
  end
end

---@type Argument
server.unless =
  { "secret", doc = "Skip if this query gives a row other than false, 0 or null. It runs read-only, in a plan too." }

---@param rows string[]? Those of `unless`.
---@return boolean
function server.affirms(rows)
  return sql.affirms(rows, { f = true, ["0"] = true, [""] = true })
end

--- Adds `expect` and `stale` to a change. They hold for every login to the same server.
---@param args table
---@param fields Change
---@param on_server (fun(state: table))? Edits the value of `facts.postgres.server`.
---@param on_grants (fun(found: table|false, database: string, named: PostgresObjects): table|false)?
---@param on_contents (fun(found: table|false, database: string): table|false)?
---@return Change
function server.foreseen(args, fields, on_server, on_grants, on_contents)
  fields.stale = fields.stale or {}
  table.insert(fields.stale, facts.postgres.query)
  fields.expect = {
    [facts.postgres.admits] = sql.unforeseen,
    [facts.postgres.server] = function(state, login)
      if on_server and psql.same_server(login, args.connection) then
        on_server(state)
      end
      return state
    end,
    [facts.postgres.grants] = function(found, database, on, login)
      if on_grants and psql.same_server(login, args.connection) then
        return on_grants(found, database, objects.parse(on, database))
      end
      return found
    end,
    [facts.postgres.contents] = function(found, database, login)
      if on_contents and psql.same_server(login, args.connection) then
        return on_contents(found, database)
      end
      return found
    end,
  }
  return fields
end

--- An object's privileges follow its owner.
---@param object table
---@param owner string
function server.hand_over(object, owner)
  local held = object.grants[object.owner]
  object.grants[object.owner] = nil
  object.owner, object.grants[owner] = owner, merge(object.grants[owner], held)
end

return server
