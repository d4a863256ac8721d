-- Which lines of sudoers and doas.conf let a user run a shell. Whatever cannot be told from the text counts.
local rules = {}

local ALIAS = "^%u[%u%d_]*$"
local PASSWORD_OR_TERMINAL = [[requiretty|authenticate|exempt_group|(?:root|runas|target)pw]]
local DOAS_RULE = [[^permit(?: (?:nopass|nolog|persist|keepenv|setenv ?\{[^}]*\}))* (\S+)(?: as \S+)?(?: cmd (\S+))?]]

---@class Account
---@field name string
---@field uid any
---@field groups string[]

--- Without comments and continuations, and with single spaces. One inside a name becomes "\1".
---@param text string
---@return string[]
function rules.statements(text)
  local list = {}
  local bare = text:gsub("[\x80-\xFF]", "\2"):gsub("[^\n]+", function(line)
    line = line:gsub("^%s*#include", "@include"):gsub('"([^"]*)"', function(quoted)
      return (quoted:gsub("[ #]", "\1"))
    end)
    return ((line:gsub("\\#", "\1") .. " "):gsub("#%D.*", ""))
  end)
  for line in bare:gsub("\\[ \t\r]*\n", " "):gsub("\\ ", "\1"):gmatch("[^\n]+") do
    line = line:gsub("%s+", " "):gsub(" ?([,=]) ?", "%1"):match("^ ?(.-) ?$")
    list[#list + 1] = line ~= "" and line or nil
  end
  return list
end

--- A name as `statements` leaves it. Directories ignore case.
---@param name string
---@return string
function rules.spelling(name)
  return (name:lower():gsub("[\x80-\xFF]", "\2"):gsub(" ", "\1"):gsub("\\", ""))
end

--- Each alias's members and the statement that defines it, by its kind and name.
---@param statements string[]
---@return table<string, { members: string, statement: string }>
local function read_aliases(statements)
  local aliases = {}
  for _, statement in ipairs(statements) do
    local kind, rest = statement:match("^(%a+)_Alias (.*)")
    for name, members in (rest or ""):gsub(" ?: ?([%u%d_]+=)", "\n%1"):gmatch("([%u%d_]+)=([^\n]*)") do
      aliases[(kind == "Cmd" and "Cmnd" or kind) .. " " .. name] = { members = members, statement = statement }
    end
  end
  return aliases
end

--- A list's items, with the aliases among them replaced by theirs. What it rules out is passed over.
---@param items string
---@param kind "User"|"Cmnd"
---@param aliases table
---@param met table<string, boolean>?
---@return string[]
local function expand(items, kind, aliases, met)
  local list = {}
  met = met or {}
  for item in items:gsub("!!", ""):gmatch(kind == "User" and "[^,]+" or "[^%s,=:]+") do
    local alias = aliases[kind .. " " .. item]
    if alias and not met[item] then
      met[item] = true
      local members = expand(alias.members, kind, aliases, met)
      table.move(members, 1, #members, #list + 1, list)
    elseif not alias and not item:find("^!") then
      list[#list + 1] = item
    end
  end
  return list
end

--- Whether any of the users may be the account. The groups through which it is go into `groups`.
---@param users string[]
---@param account Account
---@param groups table<string, boolean>
---@return boolean
local function names(users, account, groups)
  local is_named, own = false, { [rules.spelling(account.name)] = true }
  own[is_unknown(account.uid) and "" or "#" .. tostring(account.uid)] = true
  for _, group in ipairs(account.groups) do
    own["%" .. rules.spelling(group)] = true
  end
  for _, user in ipairs(users) do
    if own[rules.spelling(user)] or user:find(ALIAS) or user:find("^%%[#:]") or user:find("^%+") then
      is_named, groups[rules.spelling(user):match("^%%(.*)") or ""] = true, true
    end
  end
  return is_named
end

---@param commands string[]
---@return boolean
local function has_shell(commands)
  for _, command in ipairs(commands) do
    if command:find(ALIAS) or regex.test([[^(?:.*/)?sh$|^/.*(?:/$|[*?\[])|^\^]], command) then
      return true
    end
  end
  return false
end

--- The users that a statement is for, if it has a part in letting them run a shell.
---@param statement string
---@param aliases table
---@return string[]?
local function users_of(statement, aliases)
  local doas = regex.match(DOAS_RULE, statement)
  if doas then
    return has_shell { doas[2] or "sh" }
        and { (doas[1]:gsub("^:(%d+)$", ":#%1"):gsub("^:", "%%"):gsub("^%d+$", "#%0")) }
      or nil
  elseif statement:find("^@include") then
    return { "ALL" }
  elseif statement:find("^Defaults") then
    local users = statement:match("^Defaults: ?(%S+)") or "ALL"
    return regex.test(PASSWORD_OR_TERMINAL, statement) and expand(users, "User", aliases) or nil
  end
  local users, commands = statement:match("^(%S+) [^=]*=(.*)")
  if users and not users:find("^%a+_Alias$") then
    commands = commands:gsub("%b()", " "):gsub("%f[%w_][%u_]+ ?:", function(tag)
      return aliases["Cmnd " .. tag:match("[%u_]+")] == nil and not tag:find("^ALL") and " "
    end)
    return has_shell(expand(commands, "Cmnd", aliases)) and expand(users, "User", aliases) or nil
  end
end

--- The statements that the account's shell depends on, and the groups by their `spelling` or "#ID".
---@param statements string[] Those of all files.
---@param account Account
---@return table<string, boolean> statements
---@return table<string, boolean> groups
function rules.needed(statements, account)
  local aliases, needed, groups = read_aliases(statements), {}, {}
  ---@param statement string
  local function need(statement)
    needed[statement] = true
    for word in statement:gmatch("[%w_]+") do
      for _, kind in ipairs { "User", "Runas", "Host", "Cmnd" } do
        local alias = aliases[kind .. " " .. word]
        if alias and not needed[alias.statement] then
          need(alias.statement)
        end
      end
    end
  end
  for _, statement in ipairs(statements) do
    if names(users_of(statement, aliases) or {}, account, groups) then
      need(statement)
    end
  end
  return needed, groups
end

return rules
