local databases = require "ansible.modules._databases"
local postgresql = require "ansible.modules._postgresql"

local FLAGS = { "login", "superuser", "inherit", "createdb", "createrole", "replication", "bypassrls" }

---@param text string?
---@param task AnsibleTask
---@return table<string, any>
local function attributes(text, task)
  local found = {}
  for _, word in ipairs(databases.split(text)) do
    local name, is_known = word:lower():gsub("^no", ""), false
    for _, flag in ipairs(FLAGS) do
      is_known = is_known or flag == name
    end
    if not is_known then
      task:fail(
        ("`role_attr_flags` cannot hold %s; it takes %s, or NO before one"):format(
          word,
          table.concat(FLAGS, ", "):upper()
        )
      )
    end
    found[name] = name == word:lower()
  end
  return found
end

return ansible.module {
  summary = "Keep a PostgreSQL role, with its attributes and password, or drop it.",
  collection = "community.postgresql",
  differences = {
    "The password is hashed on the controller, with SCRAM if `pg_hba.conf` admits nothing else.",
    "A login that cannot read passwords needs `no_password_changes` to name one for a role that exists.",
    "Without `login_db` it connects to `postgres`, and not to the database with the login's name.",
    postgresql.NO_QUERIES,
  },
  args = postgresql.args {
    name = { "str", required = true, aliases = { "user" } },
    password = { "secret" },
    encrypted = { "bool", default = true },
    no_password_changes = { "bool", default = false },
    role_attr_flags = { "str" },
    conn_limit = { "int" },
    login_db = { "str", aliases = { "db" } },
    fail_on_user = { "bool", default = true, choices = { true }, aliases = { "fail_on_role" } },
  },
  run = function(args, task)
    ---@type table<string, any>
    local role = { revoke = false }
    if args.state == "present" then
      if not args.encrypted and databases.filled(args.password) then
        task:unsupported("`encrypted: false`", "PostgreSQL stores no plain passwords since version 10")
      end
      role = attributes(args.role_attr_flags, task)
      role.password, role.connection_limit = databases.password(args.password), args.conn_limit
      role._create_only = args.no_password_changes and args.password and { "password" } or nil
    end
    role.role = args.name
    local done = postgresql.call("role", role, args, task, args.login_db)
    return {
      user = args.name,
      user_removed = function()
        return args.state == "absent" and done.changed or nil
      end,
    }
  end,
}
