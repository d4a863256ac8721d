-- Talking to MySQL or MariaDB. SQL goes through stdin and the password through the environment.

local client = {}

--- Where and as whom to connect. What is nil is left to the client's option files.
---@class MysqlLogin
---@field user string?
---@field password string|Secret|nil
---@field host string?
---@field port string|integer|nil
---@field socket string?
---@field is_substitute boolean? It stands in for a login without a password, and must reach that one's server.

local NOT_INSTALLED = 127

-- Where each system's packages put the socket of the server that also has the default port.
local USUAL_SOCKETS = {
  ["/run/mysqld/mysqld.sock"] = true,
  ["/run/mysql/mysql.sock"] = true,
  ["/var/lib/mysql/mysql.sock"] = true,
  ["/tmp/mysql.sock"] = true,
}

-- An option file's password would win over MYSQL_PWD, so with a password given only the system's file is read.
-- MySQL reads ~/.mylogin.cnf even then, unless the variable names another file.
local CLIENT = [[
program=$(command -v %s || command -v %s) || { echo "neither %s nor %s is installed" >&2; exit 127; }
[ -n "${MYSQL_PWD-}" ] || exec "$program" "$@"
where() { "$program" "$@" --print-defaults | tr ' ' '\n' | grep -E '^--(host|port|socket)=' | sort -u; }
usual=${DEPLOY_SAME_SERVER:+$(where)} defaults=--no-defaults
export MYSQL_TEST_LOGIN_FILE=/nonexistent
for file in /etc/my.cnf /etc/mysql/my.cnf; do
  [ ! -r "$file" ] || defaults=--defaults-file=$file
done
if [ -n "${DEPLOY_SAME_SERVER-}" ] && [ "$usual" != "$(where "$defaults")" ]; then
  echo "the login fails, and the user's option file names its server; give that in mysql_host or mysql_port," \
    "with mysql_password" >&2
  exit 1
fi
exec "$program" "$defaults" "$@"]]

client.login_argument = {
  "table",
  name = "login",
  doc = "Any of `user`, `password`, `host`, `port` and `socket`, as an operation's `mysql_` arguments.",
}

---@param text string
---@return string
function client.name(text)
  return "`" .. text:gsub("`", "``") .. "`"
end

--- For `client.own`, which makes sure that a backslash escapes.
---@param text string
---@return string
function client.literal(text)
  return "'" .. text:gsub("[\\']", "%0%0") .. "'"
end

--- One of the server's programs, by its new name or else its old one, logged in.
---@param name string
---@param old_name string
---@param login MysqlLogin?
---@param words string[]
---@return Command
function client.program(name, old_name, login, words)
  login = login or {}
  local command = sh(CLIENT:format(name, old_name, name, old_name), "--default-character-set=utf8mb4")
  for option, value in pairs { user = login.user, host = login.host, port = login.port, socket = login.socket } do
    command[#command + 1] = ("--%s=%s"):format(option, value)
  end
  -- For localhost, MySQL's client and MariaDB's before 10.6 would ignore the port, and use the default socket.
  command[#command + 1] = login.port and "--protocol=TCP" or login.socket and "--protocol=SOCKET" or nil
  command.env = { MYSQL_PWD = login.password, DEPLOY_SAME_SERVER = login.is_substitute and "yes" or nil }
  return table.move(words, 1, #words, #command + 1, command)
end

---@param login MysqlLogin?
---@param sql string|Secret|nil
---@param database string?
---@return Command
function client.command(login, sql, database)
  -- Binary mode turns off the client's own commands, such as `system`.
  local words = { "--batch", "--raw", "--skip-column-names", "--binary-mode", "--skip-force" }
  local command = client.program("mariadb", "mysql", login, words)
  command[#command + 1] = database and "--database=" .. database
  -- A newer client quotes a statement that fails. An older one only warns of the option.
  command[#command + 1] = secret.is(sql) and "--loose-skip-print-query-on-error" or nil
  command.stdin, command.label = sql, "SQL through mariadb or mysql"
  return command
end

--- Our own statements, which mean the same in every `sql_mode`.
---@param login MysqlLogin?
---@param sql string|Secret
---@return Command
function client.own(login, sql)
  return client.command(login, "SET sql_mode = ''/*M! , sql_mode = 'NO_AUTO_CREATE_USER' */;\n" .. sql)
end

--- The lines that a read printed.
---@param out Output
---@return string[]
function client.rows(out)
  local why = out.stderr:match("ERROR %d+[^\n]*") or out.stderr
  if out.exit_code == NOT_INSTALLED then
    missing("neither mariadb nor mysql is installed")
  elseif out.exit_code ~= 0 and why:find(" at line %d") then
    refuse("the database server answered: " .. why)
  elseif out.exit_code ~= 0 then
    missing("cannot reach MySQL or MariaDB: " .. why)
  end
  local rows = json.list()
  for row in out.stdout:gmatch("([^\n]*)\n") do
    rows[#rows + 1] = row
  end
  return rows
end

--- Tells one server from another.
---@param login MysqlLogin?
---@return string
function client.address(login)
  if login and login.socket and not USUAL_SOCKETS[login.socket:gsub("^/var/run/", "/run/")] then
    return login.socket
  end
  local name = login and login.host or "localhost"
  return ((name == "127.0.0.1" or name == "::1") and "localhost" or name) .. ":" .. (login and login.port or 3306)
end

---@param a MysqlLogin?
---@param b MysqlLogin?
---@return boolean
function client.same_server(a, b)
  return client.address(a) == client.address(b)
end

return client
