-- A role cannot be dropped while any database mentions it.

local psql = require "deploy.tools.psql"
local server = require "deploy.databases.postgres_server"

-- DROP OWNED is the only way to revoke everything, but it would also drop a table made since the plan.
local OWNS_NOTHING = [[BEGIN
IF EXISTS (SELECT FROM pg_shdepend WHERE deptype = 'o' AND refobjid = (SELECT oid FROM pg_roles WHERE rolname = %s)
  AND classid NOT IN ('pg_default_acl'::regclass, 'pg_user_mapping'::regclass)
  AND dbid = (SELECT oid FROM pg_database WHERE datname = current_database()))
THEN RAISE 'the role owns objects in %%', current_database(); END IF;
END]]

---@param args table
---@param ties table<string, string>
---@return Command[]
local function commands(args, ties)
  local name, heir = psql.name(args.role), args.reassign_to
  local release = ("%sDO %s;\nDROP OWNED BY %s;\n"):format(
    heir and ("REASSIGN OWNED BY %s TO %s;\n"):format(name, psql.name(heir)) or "",
    psql.literal(OWNS_NOTHING:format(psql.literal(args.role))),
    name
  )
  local run = {}
  for place in pairs(ties) do
    run[#run + 1] = place ~= "" and psql.read(args.connection, "BEGIN;\n" .. release .. "COMMIT;", place) or nil
  end
  local last = ("BEGIN;\n%sDROP ROLE %s;\nCOMMIT;"):format((heir or ties[""]) and release or "", name)
  run[#run + 1] = psql.read(args.connection, last)
  return run
end

---@param args table
---@param state table
---@return Change
return function(args, state)
  local name, heir = args.role, args.reassign_to
  local ties, owned = state.roles[name].ties, server.possessions(name, state)
  if name == state.user then
    refuse(("%s is the role that is logged in, so it cannot be dropped"):format(name))
  elseif heir and not state.roles[heir] then
    missing(("the role %s does not exist"):format(heir))
  elseif #owned > 0 and not heir then
    refuse(("%s owns %s; name a new owner in `reassign_to`"):format(name, table.concat(owned, ", ")))
  end
  local reason = #owned > 0 and ("%s gets %s"):format(heir, table.concat(owned, ", "))
  return change.delete(
    server.foreseen(
      args,
      { target = name, reason = reason, run = commands(args, args.revoke == false and {} or ties) },
      function(later)
        later.roles[name] = nil
        for _, database in pairs(later.databases) do
          database.owner = database.owner == name and heir or database.owner
        end
        for place, tie in pairs(later.roles[heir] and ties or {}) do
          later.roles[heir].ties[place] = tie == "owner" and tie or later.roles[heir].ties[place]
        end
      end,
      function(found)
        for _, object in pairs(found or {}) do
          if object.owner == name and heir then
            server.hand_over(object, heir)
          end
          object.grants[name] = nil
        end
        return found
      end,
      function(found)
        for _, schema in pairs(found and found.schemas or {}) do
          schema.owner = schema.owner == name and heir or schema.owner
          for creator, kinds in pairs(schema.defaults or {}) do
            for _, roles in pairs(kinds) do
              roles[name] = nil
            end
            schema.defaults[creator] = creator ~= name and kinds or nil
          end
        end
        return found
      end
    )
  )
end
