-- The privileges of MySQL and MariaDB, and the change to one row of them.

local client = require "deploy.tools.mysql"
local grants = require "deploy.databases.grants"
local server = require "deploy.databases.mysql_server"

local grant = {}

local OPTION = "GRANT OPTION"
local ON_TABLE = "ALTER,CREATE,CREATE VIEW,DELETE,DELETE HISTORY,DROP,INDEX,INSERT,REFERENCES,SELECT,SHOW VIEW,"
  .. "TRIGGER,UPDATE,"
local ON_DATABASE = ON_TABLE
  .. "ALTER ROUTINE,CREATE ROUTINE,CREATE TEMPORARY TABLES,EVENT,EXECUTE,LOCK TABLES,SHOW CREATE ROUTINE,"

grant.ALIASES = {
  ["REPLICA MONITOR"] = "SLAVE MONITOR",
  ["REPLICATION REPLICA"] = "REPLICATION SLAVE",
  ["REPLICATION REPLICA ADMIN"] = "REPLICATION SLAVE ADMIN",
}

--- The privileges that `args` asks for, as a set.
---@param args table
---@param all string[] Those of the server.
---@return table<string, true>
function grant.wanted(args, all)
  local level = args.table ~= "*" and ON_TABLE or args.database ~= "*" and ON_DATABASE
  local known, renamed = {}, {}
  for _, name in ipairs(all) do
    known[#known + 1] = (not level or ("," .. level):find("," .. name .. ",", 1, true)) and name or nil
    renamed["REPLICATION CLIENT"] = renamed["REPLICATION CLIENT"] or name == "BINLOG MONITOR" and name
  end
  return grants.expand(grants.names(args.privileges, renamed), known, args.database .. "." .. args.table)
end

--- The databases under which the server may hold the grant, the one to add to first.
--- In a grant on a whole database, `_` and `%` are wildcards, which would open other databases too.
---@param args table
---@param held table
---@param is_literal boolean The server has no wildcards, as with MySQL's partial_revokes.
---@return string[]
function grant.rows(args, held, is_literal)
  local plain = args.database
  local escaped = (args.table ~= "*" or args.wildcards or is_literal) and plain or plain:gsub("[\\_%%]", "\\%0")
  if escaped == plain or not (held[plain] and held[plain]["*"]) then
    return { escaped }
  end
  -- Only the best match counts, so a new, escaped row would hide what somebody granted under the plain name.
  return held[escaped] and { escaped, plain } or { plain }
end

--- MySQL's dynamic privileges, such as BACKUP_ADMIN, each have a grant option of their own.
---@param name string
---@return boolean
local function is_dynamic(name)
  return name:find("^%w+_[%w_]+$") ~= nil
end

--- The grant option of all other privileges belongs to the row, so here it is one more privilege.
---@param row Privileges
---@return Privileges
local function flat(row)
  local held = {}
  for name, level in pairs(row) do
    held[OPTION] = held[OPTION] or level == "grantable" and not is_dynamic(name) and "granted" or nil
    held[name] = is_dynamic(name) and level or "granted"
  end
  return held
end

--- What is held afterwards.
---@param args table
---@param held Privileges
---@param wanted table<string, true>
---@return Privileges
local function outcome(args, held, wanted)
  local after = grants.outcome(held, wanted, { present = args.present, exclusive = args.exclusive })
  if args.with_grant_option ~= nil then
    after[OPTION] = args.present and args.with_grant_option and "granted" or nil
  elseif not args.present and grants.shown(after) == OPTION then
    after[OPTION] = nil
  end
  for name in pairs((args.exclusive or args.with_grant_option ~= nil) and merge(after) or {}) do
    after[name] = after[OPTION] and is_dynamic(name) and "grantable" or "granted"
  end
  return after
end

--- MySQL takes a dynamic privilege's option away only with the privilege. A statement that names GRANT OPTION
--- duplicates the dynamic privileges whose option differs, so none is held by then.
---@param held Privileges
---@param after Privileges
---@param on string
---@param account string
---@param duplicates integer How many more times a dynamic privilege may be held.
---@return string
local function statements(held, after, on, account, duplicates)
  local added, grantable, dropped, regranted, removed = {}, {}, {}, {}, {}
  for name in pairs(merge(held, after)) do
    local list = after[name] == "grantable" and grantable
      or not held[name] and added
      or is_dynamic(name) and dropped
      or removed
    list[#list + 1] = held[name] ~= after[name] and (name ~= OPTION or held[name]) and name or nil
    regranted[#regranted + 1] = held[name] == "grantable" and after[name] == "granted" and name or nil
  end
  ---@param form string
  ---@param names string[]
  ---@return string
  local function statement(form, names)
    return names[1] and form:format(table.concat(names, ", "), on, account) or ""
  end
  local option = { after[OPTION] and not held[OPTION] and "USAGE" or nil }
  return statement("GRANT %s ON %s TO %s;\n", added)
    .. statement("GRANT %s ON %s TO %s WITH GRANT OPTION;\n", grantable)
    .. statement("GRANT %s ON %s TO %s WITH GRANT OPTION;\n", option)
    .. statement("REVOKE %s ON %s FROM %s;\n", dropped):rep(1 + duplicates)
    .. statement("REVOKE %s ON %s FROM %s;\n", removed)
    .. statement("GRANT %s ON %s TO %s;\n", regranted)
end

---@param args table
---@param user table
---@param database string
---@return Privileges
function grant.held(args, user, database)
  return flat((user.grants[database] or {})[args.table] or {})
end

---@param args table
---@param user table
---@param database string
---@param after Privileges
---@return Change?
local function write(args, user, database, after)
  local held = grant.held(args, user, database)
  local on = (database == "*" and "*" or client.name(database))
    .. "."
    .. (args.table == "*" and "*" or client.name(args.table))
  local sql = statements(held, after, on, args.account_sql, user.duplicates or 0)
  if sql == "" then
    return nil
  end
  local is_all = args.present and args.privileges[1] == "ALL"
  local fields = {
    target = ("%s on %s.%s"):format(args.account, args.database, args.table),
    before = grants.shown(held),
    after = is_all and "ALL" .. (after[OPTION] and ", " .. OPTION or "") or grants.shown(after),
    run = client.own(args.connection, sql),
  }
  return change.update(server.foreseen(args, fields, facts.mysql.users, function(users)
    local its = users[args.account] and users[args.account].grants or {}
    its[database] = merge(its[database])
    its[database][args.table] = next(after) and after or nil
    its[database] = next(its[database]) and its[database] or nil
    -- A partial revoke goes with the privilege that it limits.
    for _, names in pairs(database == "*" and users[args.account] and users[args.account].restrictions or {}) do
      for name in pairs(merge(names)) do
        names[name] = after[name] and true or nil
      end
    end
  end))
end

---@param args table
---@param user table
---@param database string As the server holds it.
---@param wanted table<string, true>
---@return Change?
function grant.change(args, user, database, wanted)
  return write(args, user, database, outcome(args, grant.held(args, user, database), wanted))
end

--- The change that takes one privilege, or the grant option, out of a row, and nothing with it.
---@param args table `account`, `account_sql`, `database` as the server holds it, `table` and `connection`.
---@param user table
---@param name string
---@return Change?
function grant.revoke(args, user, name)
  local after = grant.held(args, user, args.database)
  if name == OPTION and after[OPTION] then
    after = outcome({ present = true, with_grant_option = false }, after, {})
  end
  after[name] = nil
  return write(args, user, args.database, after)
end

return grant
