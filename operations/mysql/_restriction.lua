-- MySQL's partial revokes: a privilege on `*.*` that is taken away in one database.

local client = require "deploy.tools.mysql"
local grants = require "deploy.databases.grants"
local server = require "deploy.databases.mysql_server"

local restriction = {}

--- The change that lifts the restrictions on what is granted, or makes those for what is revoked. MySQL does one thing
--- for each statement, so a grant needs this before the change to the database's own row, and a revoke after it.
---@param args table
---@param user table
---@param wanted table<string, true>
---@return Change?
function restriction.change(args, user, wanted)
  local global, old = (user.grants["*"] or {})["*"] or {}, user.restrictions[args.database] or {}
  local before, after, names = {}, {}, {}
  for name in pairs(merge(wanted, { ["GRANT OPTION"] = args.present and args.with_grant_option or nil })) do
    local differs = args.present and old[name] or not args.present and global[name] and not old[name]
    names[#names + 1] = differs and name or nil
  end
  if not names[1] then
    return nil
  end
  for name in pairs(old) do
    before[name], after[name] = "granted", "granted"
  end
  for _, name in ipairs(names) do
    after[name] = not args.present and "granted" or nil
  end
  local form = args.present and "GRANT %s ON %s.* TO %s;" or "REVOKE %s ON %s.* FROM %s;"
  local fields = {
    target = ("partial revokes of %s in %s"):format(args.account, args.database),
    before = grants.shown(before),
    after = grants.shown(after),
    run = client.own(
      args.connection,
      form:format(table.concat(names, ", "), client.name(args.database), args.account_sql)
    ),
  }
  return change.update(server.foreseen(args, fields, facts.mysql.users, function(users)
    local its = users[args.account] and users[args.account].restrictions or {}
    its[args.database] = its[args.database] or {}
    for _, name in ipairs(names) do
      its[args.database][name] = not args.present or nil
    end
  end))
end

--- Without partial revokes: refuses to revoke by name what the account would keep. `ALL` means only its own row.
---@param args table
---@param user table
function restriction.check_not_needed(args, user)
  for _, name in ipairs(not args.present and args.privileges or {}) do
    if ((user.grants["*"] or {})["*"] or {})[name] then
      local message = "%s would keep %s in %s, since it has it on *.*; revoke that on an earlier line, or turn on "
        .. "the server's partial_revokes"
      missing(message:format(args.account, name, args.database))
    end
  end
end

return restriction
