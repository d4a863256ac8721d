local differences = require "deploy.databases.differences"
local drop = require "operations.postgres._drop_role"
local password = require "operations.postgres._password"
local psql = require "deploy.tools.psql"
local server = require "deploy.databases.postgres_server"

local FLAGS = { "login", "superuser", "inherit", "createdb", "createrole", "replication", "bypassrls" }
local ATTRIBUTES = { "connection_limit", table.unpack(FLAGS) }
local NEW = { inherit = true, connection_limit = -1, ties = {}, memberships = {} }
for _, flag in ipairs(FLAGS) do
  NEW[flag] = NEW[flag] or false
end

---@param after table
---@param verifier string?
---@return string
local function clauses(after, verifier)
  local words = {}
  for _, flag in ipairs(FLAGS) do
    words[#words + 1] = after[flag] ~= nil and (after[flag] and "" or "NO") .. flag:upper() or nil
  end
  words[#words + 1] = after.connection_limit and "CONNECTION LIMIT " .. after.connection_limit
  words[#words + 1] = after.password and "PASSWORD " .. (verifier and psql.literal(verifier) or "NULL")
  return table.concat(words, " ")
end

--- From PostgreSQL 16 each membership says whether it inherits, and the role's attribute is only the default for
--- new ones. A role that already inherits keeps the exceptions that somebody made,
--- and a mere administrator gains nothing.
---@param args table
---@param role table?
---@return string sql
---@return string[] groups Those whose membership changes.
---@return table[] memberships All, as they are afterwards.
local function inheritance(args, role)
  local sql, groups, memberships = "", {}, merge(role or NEW).memberships
  for _, held in ipairs(memberships) do
    local gains = args.inherit and role and not role.inherit and held.inherit == false and held.set
    if gains or args.inherit == false and held.inherit then
      held.inherit, groups[#groups + 1] = args.inherit, held.role
      sql = sql
        .. ("\nGRANT %s TO %s WITH INHERIT %s GRANTED BY %s;"):format(
          psql.name(held.role),
          psql.name(args.role),
          args.inherit,
          psql.name(held.grantor)
        )
    end
  end
  return sql, groups, memberships
end

return operation {
  summary = "Keep a PostgreSQL role, with its attributes and password, or drop it.",
  details = "An attribute that is not given is left as it is. The password is hashed on the controller, and an equal "
    .. "one is `skipped`, unless it is stored as md5 and the server uses SCRAM. "
    .. 'Only a superuser can compare it; others need `_create_only = { "password" }`. '
    .. "Dropping a role revokes its privileges in every database, and never drops what it owns.",
  example = [[postgres.role { role = "app", password = secret.env "DB_PASSWORD", _sudo_user = "postgres" }]],
  subject = "role",
  args = server.args {
    role = { "string", required = true, doc = "Its exact name." },
    present = { "boolean", default = true, doc = "false drops it." },
    password = { "secret", doc = 'The password, or its SCRAM or md5 verifier. "" removes it.' },
    login = { "boolean", doc = "Whether it may log in. A new role may." },
    superuser = { "boolean", doc = "Whether it passes every check." },
    inherit = { "boolean", doc = "Whether it has the privileges of the roles that it is in. A new role does." },
    createdb = { "boolean", doc = "Whether it may create databases." },
    createrole = { "boolean", doc = "Whether it may create roles." },
    replication = { "boolean", doc = "Whether it may stream changes." },
    bypassrls = { "boolean", doc = "Whether it bypasses row security." },
    connection_limit = { "integer", doc = "Its most connections at once; -1 for no limit." },
    reassign_to = { "string", doc = "With `present = false`, the role that gets what this one owns." },
    revoke = { "boolean", default = true, doc = "With `present = false`, false fails if it still has a privilege." },
  },
  prepare = function(args)
    server.prepare(args, "role", "reassign_to")
    if args.role == "public" or args.role == "none" or args.role:find("^pg_") then
      refuse(("PostgreSQL reserves the role name %s"):format(args.role))
    elseif args.reassign_to and (args.present or args.reassign_to == args.role) then
      refuse("`reassign_to` names another role, and goes with `present = false`")
    elseif not args.revoke and (args.present or args.reassign_to) then
      refuse("`revoke = false` goes with `present = false`, and without `reassign_to`")
    end
  end,
  observe = function(args, seen)
    return server.observe(args, seen, { server = facts.postgres.server(args.connection) })
  end,
  exists = function(args, seen)
    return seen.server.roles[args.role]
  end,
  owns = function(args, seen)
    local list = args.role ~= seen.server.user and server.needed(args, seen.server) or {}
    list[#list + 1] = args.present and server.role_resource(args, args.role, seen.server.roles[args.role]) or nil
    return list
  end,
  plan = function(args, seen)
    local role = seen.server.roles[args.role]
    if not args.present then
      return role and drop(args, seen.server)
    end
    local before, after =
      differences(ATTRIBUTES, role or { login = false }, role and args or merge({ login = true }, args))
    local method, verifier = password.method(seen.server), nil
    if args.password and role and not seen.server.shows_passwords then
      refuse(
        ('%s may not read passwords to compare them; add `_create_only = { "password" }`'):format(seen.server.user)
      )
    elseif args.password and not password.matches(args, role and role.password, method) then
      verifier = password.verifier(args, method)
      before.password, after.password = role and role.password and "set" or "none", verifier and "new" or "none"
    end
    local regrants, groups, memberships = inheritance(args, role)
    if role and not next(after) and not groups[1] then
      return nil
    end
    local sql = ("BEGIN;\n%s ROLE %s %s;%s\nCOMMIT;"):format(
      role and "ALTER" or "CREATE",
      psql.name(args.role),
      clauses(after, verifier),
      regrants
    )
    local run = psql.read(args.connection, after.password and secret.wrap(server.UNLOGGED .. sql) or sql)
    local fields = { target = args.role, before = role and before, after = merge(after), run = run }
    for _, group in ipairs(groups) do
      before["inherit from " .. group], fields.after["inherit from " .. group] = not args.inherit, args.inherit
    end
    return change[role and "update" or "create"](server.foreseen(args, fields, function(state)
      local old = state.roles[args.role] or NEW
      state.roles[args.role] = merge(old, after, { memberships = memberships })
      state.roles[args.role].password = verifier and secret.wrap(verifier) or not after.password and old.password or nil
    end))
  end,
}
