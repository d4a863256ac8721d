-- The login that every PostgreSQL module takes.

local databases = require "ansible.modules._databases"
local filled = databases.filled

local postgresql = {}

local SSL_MODES = { "allow", "disable", "prefer", "require", "verify-ca", "verify-full" }

--- A module's own arguments, with `state` and those of the login.
---@param own table<string, AnsibleArgument>
---@return table<string, AnsibleArgument>
function postgresql.args(own)
  return merge({
    state = { "str", default = "present", choices = { "present", "absent" } },
    login_user = { "str", default = "postgres", aliases = { "login" } },
    login_password = { "secret" },
    login_host = { "str", aliases = { "host" } },
    login_unix_socket = { "str", aliases = { "unix_socket" } },
    login_port = { "int", default = 5432, aliases = { "port" } },
    session_role = { "str" },
    ssl_mode = { "str", default = "prefer", choices = SSL_MODES },
    ca_cert = { "str", aliases = { "ssl_rootcert" } },
    ssl_cert = { "path" },
    ssl_key = { "path" },
    trust_input = { "bool", default = true, choices = { true } },
  }, own)
end

--- As the facts take it.
---@param args table
---@param database string?
---@return PostgresLogin
local function login_of(args, database)
  local address = filled(args.login_host)
  return {
    user = filled(args.login_user),
    password = databases.password(filled(args.login_password)),
    host = (address or "localhost") == "localhost" and filled(args.login_unix_socket) or address,
    port = args.login_port,
    database = filled(database),
  }
end

--- The settings that psql takes from its environment.
---@param args table
---@param task AnsibleTask
---@return table
local function environment(args, task)
  local role, options = filled(args.session_role), (task.layer._env or {}).PGOPTIONS or ""
  return {
    PGSSLMODE = args.ssl_mode,
    PGSSLROOTCERT = filled(args.ca_cert),
    PGSSLCERT = filled(args.ssl_cert),
    PGSSLKEY = filled(args.ssl_key),
    PGOPTIONS = role and options .. " -c role=" .. role:gsub("[%s\\]", "\\%0"),
  }
end

--- Calls `postgres.NAME` with the task's login and `state`.
---@param name string
---@param own table
---@param args table
---@param task AnsibleTask
---@param database string? The one to connect to, where the operation does not choose it.
---@return table result
function postgresql.call(name, own, args, task, database)
  own.present, own._env = args.state == "present", environment(args, task)
  for key, value in pairs(login_of(args, database)) do
    own["psql_" .. key] = value
  end
  return task:call("postgres." .. name, own)
end

--- The value of `facts.postgres.server`.
---@param args table
---@param task AnsibleTask
---@param database string?
---@return table
function postgresql.server(args, task, database)
  return task:get_with({ _env = environment(args, task) }, facts.postgres.server(login_of(args, database)))
end

postgresql.NO_QUERIES = "The result has no `queries`."

return postgresql
