-- The `priv` of `mysql_user`, as arguments of `mysql.privileges`.

local databases = require "ansible.modules._databases"

local grants = {}

---@class MysqlLevel
---@field database string
---@field table string
---@field privileges string[]
---@field with_grant_option boolean

local NAME = "(`[^`]+`|[^`]+)"
local LEVEL = ([[^\s*%s\.%s:([^:]*)$]]):format(NAME, NAME)

---@param text string Such as `shop.*:SELECT,GRANT`.
---@param task AnsibleTask
---@return MysqlLevel
local function level_of(text, task)
  if regex.test([[(?i)^\s*(function|procedure) |:.*(\(|\b(proxy|requiressl)\b)]], text) then
    task:unsupported(("`priv: %s`"):format(text), "it can name privileges on the server, a database or a table")
  end
  local found = regex.match(LEVEL, text) or task:fail(("`priv` has `%s`; write DATABASE.TABLE:PRIVILEGES"):format(text))
  local level = { database = found[1]:match("^`?(.-)`?$"), table = found[2]:match("^`?(.-)`?$"), privileges = {} }
  level.with_grant_option = false
  for _, name in ipairs(databases.split(found[3]:upper())) do
    level.with_grant_option = level.with_grant_option or name == "GRANT"
    level.privileges[#level.privileges + 1] = name ~= "GRANT" and name ~= "USAGE" and name or nil
  end
  return level
end

--- By `DATABASE.TABLE`.
---@param priv any Text, or a table of levels and their privileges.
---@param task AnsibleTask
---@return table<string, MysqlLevel>
function grants.parse(priv, task)
  local texts, levels = {}, {}
  for place, names in pairs(type(priv) == "table" and priv or {}) do
    texts[#texts + 1] = ("%s:%s"):format(place, names)
  end
  for text in (type(priv) == "table" and table.concat(texts, "/") or tostring(priv)):gmatch("[^/]+") do
    local level = level_of(text, task)
    levels[level.database .. "." .. level.table] = level
  end
  -- An empty one is more likely a variable without a value than a wish to revoke everything.
  return next(levels) and levels or task:fail("`priv` is empty; for no privileges, write *.*:USAGE")
end

--- Adds, with no privileges, the server's level and each other that the account has and `levels` does not name.
---@param levels table<string, MysqlLevel>
---@param held table The account's `grants`, from `facts.mysql.users`.
---@return table<string, MysqlLevel>
function grants.with_unnamed(levels, held)
  local all = merge(levels)
  for database, tables in pairs(merge(held, { ["*"] = { ["*"] = {} } })) do
    for name in pairs(tables) do
      local key = database .. "." .. name
      all[key] = all[key] or { database = database, table = name, privileges = {}, with_grant_option = false }
    end
  end
  return all
end

--- The arguments for one level, or nil if they would ask for nothing.
---@param level MysqlLevel
---@param args table
---@return table?
function grants.arguments(level, args)
  local own = merge(level, { wildcards = level.database ~= "*" and level.table == "*" })
  own.exclusive, own.present = not (args.append_privs or args.subtract_privs), not args.subtract_privs
  if not own.exclusive then
    own.with_grant_option = level.with_grant_option or nil
    own.privileges = level.privileges[1] and level.privileges or level.with_grant_option and { "GRANT OPTION" }
  end
  return own.privileges and own or nil
end

return grants
