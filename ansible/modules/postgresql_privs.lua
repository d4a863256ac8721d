local databases = require "ansible.modules._databases"
local postgresql = require "ansible.modules._postgresql"
local psql = require "deploy.tools.psql"

--- The arguments of `postgres.privileges` that name each object.
---@param args table
---@param task AnsibleTask
---@return { database: string, on: string }[]
local function objects_of(args, task)
  local names, schema, objects = databases.split(args.objs), databases.filled(args.schema), {}
  local is_relation = args.type == "table" or args.type == "sequence"
  if schema and not is_relation then
    task:fail(("`schema` cannot go with `type: %s`"):format(args.type))
  elseif not names[1] and args.type ~= "database" then
    task:fail(("`type: %s` needs `objs`"):format(args.type))
  elseif args.objs == "ALL_IN_SCHEMA" and not is_relation then
    task:fail("ALL_IN_SCHEMA is for tables and sequences")
  end
  schema = psql.name(schema or "public")
  for index, name in ipairs(names[1] and names or { args.login_db }) do
    local on = args.objs == "ALL_IN_SCHEMA" and ("all %ss in schema %s"):format(args.type, schema)
      or is_relation and ("%s %s.%s"):format(args.type, schema, psql.name(name))
      or args.type == "schema" and "schema " .. psql.name(name)
    objects[index] = { database = on and args.login_db or name, on = on or "database" }
  end
  return objects
end

local DEFAULT_KINDS = { "tables", "sequences", "functions", "types" }

--- The arguments of `postgres.default_privileges` for each kind and creator. As in Ansible, `privs` replaces what the
--- role has, and `state: absent` takes away all for every kind.
---@param args table
---@param task AnsibleTask
---@return table[]
local function defaults_of(args, task)
  local kinds, creators, all = databases.split((args.objs or ""):lower()), databases.split(args.target_roles), {}
  if args.schema == "not-specified" or table.concat(kinds, ","):find("schemas") then
    task:unsupported("`type: default_privs` outside a schema")
  elseif not kinds[1] then
    task:fail("`type: default_privs` needs `objs`")
  end
  local present = args.state == "present"
  for _, on in ipairs(present and args.objs ~= "ALL_DEFAULT" and kinds or DEFAULT_KINDS) do
    for index = 1, math.max(#creators, 1) do
      all[#all + 1] = {
        database = args.login_db,
        schema = databases.filled(args.schema),
        on = on,
        creator = creators[index],
        exclusive = present,
        privileges = not present and "ALL" or nil,
        with_grant_option = present and args.grant_option == true,
      }
    end
  end
  return all
end

--- The roles to act on. Where one call could not tell that a role is missing before any change, the server is asked.
---@param args table
---@param task AnsibleTask
---@return string[]
local function roles_of(args, task)
  local names, roles = databases.split(args.roles), {}
  if not names[1] then
    task:fail("`roles` is empty")
  end
  local needs_check = #names > 1 or not args.fail_on_role
  for _, name in ipairs(names) do
    local word = name:upper()
    if word == "PUBLIC" then
      roles[#roles + 1] = "public"
    elseif word == "CURRENT_USER" or word == "CURRENT_ROLE" or word == "SESSION_USER" then
      roles[#roles + 1] = word ~= "SESSION_USER" and databases.filled(args.session_role) or args.login_user
    elseif not needs_check or postgresql.server(args, task, args.login_db).roles[name] then
      roles[#roles + 1] = name
    elseif args.fail_on_role then
      task:fail(("the role %s does not exist"):format(name))
    end
  end
  return roles
end

return ansible.module {
  summary = "Grant privileges on PostgreSQL databases, schemas, tables, sequences or new objects, or revoke them.",
  collection = "community.postgresql",
  differences = {
    "Revoking by name a privilege that the role would keep through PUBLIC fails.",
    "Revoking on an object that does not exist, or from one role that does not, succeeds.",
    "Each role and object has a transaction of its own.",
    postgresql.NO_QUERIES,
  },
  args = postgresql.args {
    login_db = { "str", required = true, aliases = { "db", "database" } },
    roles = { "str", required = true, aliases = { "role" } },
    privs = { "str", aliases = { "priv" } },
    type = { "str", default = "table", choices = { "database", "schema", "table", "sequence", "default_privs" } },
    objs = { "str", aliases = { "obj" } },
    schema = { "str" },
    grant_option = { "bool", aliases = { "admin_option" } },
    fail_on_role = { "bool", default = true },
    target_roles = { "str" },
  },
  run = function(args, task)
    local is_default = args.type == "default_privs"
    if databases.filled(args.target_roles) and not is_default then
      task:unsupported("`target_roles` without `type: default_privs`", "leave it out, since it has no effect")
    elseif not databases.filled(args.privs) then
      task:fail(("`type: %s` needs `privs`"):format(args.type))
    end
    local objects = is_default and defaults_of(args, task) or objects_of(args, task)
    for _, role in ipairs(roles_of(args, task)) do
      for _, object in ipairs(objects) do
        local grant = { role = role, privileges = args.privs }
        if args.state == "present" then
          grant.with_grant_option = args.grant_option
        end
        grant = merge(grant, object)
        postgresql.call(is_default and "default_privileges" or "privileges", grant, args, task, args.login_db)
      end
    end
  end,
}
