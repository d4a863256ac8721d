-- The change to one role's privileges on PostgreSQL objects of one kind.

local grants = require "deploy.databases.grants"
local psql = require "deploy.tools.psql"
local server = require "deploy.databases.postgres_server"

local grant = {}

---@param args table
---@param object table
---@param held Privileges
---@param after Privileges
---@return string
local function statements(args, object, held, after)
  local role = args.role == "public" and "PUBLIC" or psql.name(args.role)
  local lines = {}
  for name in pairs(merge(held, after)) do
    local form = not after[name] and "REVOKE %s ON %s %s FROM %s;\n"
      or after[name] == "grantable" and "GRANT %s ON %s %s TO %s WITH GRANT OPTION;\n"
      or held[name] and "REVOKE GRANT OPTION FOR %s ON %s %s FROM %s;\n"
      or "GRANT %s ON %s %s TO %s;\n"
    lines[#lines + 1] = held[name] ~= after[name] and form:format(name, args.named.kind, object.sql, role) or nil
  end
  return table.concat(lines)
end

---@param args table
---@param outcomes table<string, Privileges> By object.
---@param fields Change
---@return Change
local function foreseen(args, outcomes, fields)
  return server.foreseen(args, fields, function(state)
    local role, place = state.roles[args.role], args.named.kind == "database" and "" or args.database
    if role and args.present then
      role.ties[place] = role.ties[place] or "grantee"
    end
  end, function(found, database, named)
    local is_same = database == args.database and named.kind == args.named.kind and named.schema == args.named.schema
    for name, object in pairs(is_same and found or {}) do
      object.grants[args.role] = outcomes[name] or object.grants[args.role]
    end
    return found
  end)
end

---@param args table `role`, `database`, `on`, `named`, `present` and `connection`.
---@param found table The objects, from `facts.postgres.grants`.
---@param outcome_of fun(name: string, held: Privileges): Privileges
---@return Change?
function grant.change(args, found, outcome_of)
  local before, after, outcomes, sql = {}, {}, {}, {}
  for name, object in pairs(found) do
    local held = object.grants[args.role] or {}
    local outcome = outcome_of(name, held)
    if grants.shown(held) ~= grants.shown(outcome) then
      before[name], after[name], outcomes[name] = grants.shown(held), grants.shown(outcome), outcome
      sql[#sql + 1] = statements(args, object, held, outcome)
    end
  end
  local place = args.named.kind ~= "database" and args.database or nil
  return #sql > 0
      and change.update(foreseen(args, outcomes, {
        target = ("%s on %s%s"):format(args.role, place and args.on .. " in " or "database ", args.database),
        before = before,
        after = after,
        run = psql.read(args.connection, "BEGIN;\n" .. table.concat(sql) .. "COMMIT;", place),
      }))
    or nil
end

return grant
