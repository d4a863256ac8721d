-- The login that every MySQL module takes.

local databases = require "ansible.modules._databases"
local filled = databases.filled

local mysql = {}

mysql.SOCKET = "For `localhost` and port 3306 the client chooses the way, usually the socket, where Ansible uses TCP."

--- A module's own arguments, with those of the login.
---@param own table<string, AnsibleArgument>
---@return table<string, AnsibleArgument>
function mysql.args(own)
  return merge({
    login_user = { "str" },
    login_password = { "secret" },
    login_host = { "str", default = "localhost" },
    login_port = { "int", default = 3306 },
    login_unix_socket = { "str" },
    check_implicit_admin = { "bool", default = false },
    config_file = { "path", choices = { "~/.my.cnf" } },
    sql_log_bin = { "bool", choices = { true } },
  }, own)
end

--- As the facts take it.
---@param args table
---@param task AnsibleTask
---@return MysqlLogin
function mysql.login(args, task)
  local place = { socket = filled(args.login_unix_socket) }
  if not place.socket then
    place.host = args.login_host ~= "localhost" and filled(args.login_host) or nil
    place.port = args.login_port ~= 3306 and args.login_port or nil
  end
  local given = { user = filled(args.login_user), password = databases.password(filled(args.login_password)) }
  local root = merge(place, { user = "root" })
  if args.check_implicit_admin and next(given) and task:get(facts.mysql.admits(root)) then
    return root
  end
  return merge(place, given)
end

--- Calls `mysql.NAME`.
---@param name string
---@param own table
---@param login MysqlLogin
---@param task AnsibleTask
---@return table result
function mysql.call(name, own, login, task)
  for key, value in pairs(login) do
    own["mysql_" .. key] = value
  end
  return task:call("mysql." .. name, own)
end

return mysql
