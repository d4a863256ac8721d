-- MariaDB's privileges, and the change to one row of them.

local client = require "deploy.tools.mysql"
local grants = require "deploy.databases.grants"
local server = require "operations.mysql._server"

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
---@return string[]
function grant.rows(args, held)
  local plain = args.database
  local escaped = (args.table ~= "*" or args.wildcards) and plain or plain:gsub("[\\_%%]", "\\%0")
  if escaped == plain or not (held[plain] and held[plain]["*"]) then
    return { escaped }
  end
  -- Only the best match counts, so a new, escaped row would hide what somebody granted under the plain name.
  return held[escaped] and { escaped, plain } or { plain }
end

---@param from Privileges
---@param without Privileges
---@return string
local function listed(from, without)
  local names = {}
  for name in pairs(from) do
    names[#names + 1] = not without[name] and name or nil
  end
  return table.concat(names, ", ")
end

--- The grant option belongs to a row, so here it is one more privilege.
---@param row Privileges
---@return Privileges
local function flat(row)
  local held = {}
  for name, level in pairs(row) do
    held[OPTION] = held[OPTION] or level == "grantable" and "granted" or nil
    held[name] = "granted"
  end
  return held
end

---@param args table
---@param database string As the server holds it.
---@param row Privileges
---@param wanted table<string, true>
---@return Change?
function grant.change(args, database, row, wanted)
  local held = flat(row)
  local after = grants.outcome(held, wanted, { present = args.present, exclusive = args.exclusive })
  if args.with_grant_option ~= nil then
    after[OPTION] = args.present and args.with_grant_option and "granted" or nil
  elseif not args.present and listed(after, {}) == OPTION then
    after[OPTION] = nil
  end
  local on = (database == "*" and "*" or client.name(database))
    .. "."
    .. (args.table == "*" and "*" or client.name(args.table))
  local added, removed = listed(after, held), listed(held, after)
  local sql = (added ~= "" and ("GRANT %s ON %s TO %s;\n"):format(added, on, args.account_sql) or "")
    .. (removed ~= "" and ("REVOKE %s ON %s FROM %s;\n"):format(removed, on, args.account_sql) or "")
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
  end))
end

return grant
