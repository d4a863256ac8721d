local client = require "deploy.tools.mysql"
local server = require "deploy.databases.mysql_server"

---@param is_member boolean
---@param is_default boolean
---@return string
local function shown(is_member, is_default)
  return not is_member and "not a member" or is_default and "member, by default" or "member, after SET ROLE"
end

--- The statement replaces the whole list.
---@param args table
---@param roles table<string, true>
---@return string
local function set_defaults(args, roles)
  local names = {}
  for role in pairs(roles) do
    names[#names + 1] = select(2, server.account(server.split(role)))
  end
  return ("ALTER USER %s DEFAULT ROLE %s;"):format(args.account_sql, names[1] and table.concat(names, ", ") or "NONE")
end

return operation {
  summary = "Grant a MySQL role to an account, or revoke it, and leave its other roles.",
  details = "It needs MySQL 8 or later.",
  example = [[mysql.membership { user = "report", role = "readers" }]],
  subject = "user",
  args = server.args {
    user = { "string", required = true, doc = "The account's name, or that of another role." },
    user_hostname = server.user_hostname,
    role = { "string", required = true, doc = "The role." },
    default = { "boolean", default = true, doc = "Whether it holds from the login on. If not, it takes a SET ROLE." },
    present = { "boolean", default = true, doc = "false revokes it." },
  },
  prepare = server.prepare,
  observe = server.observe_accounts,
  owns = function(args, seen)
    local user, role = seen.users[args.account], server.account(args.role, "%")
    if not args.present or not user then
      return server.needed(args, seen)
    end
    local list, label =
      server.needed(args, seen, role, args.account), ("the role %s for %s"):format(args.role, args.account)
    list[#list + 1] =
      server.resource(args, "mysql.membership", label, user.roles[role], { account = args.account, role = args.role })
    return list
  end,
  plan = function(args, seen)
    server.check_roles(seen.server)
    local user, role, role_sql = seen.users[args.account], server.account(args.role, "%")
    local absent = not user and "the account " .. args.account or not seen.users[role] and "the role " .. args.role
    if absent then
      return args.present and missing(absent .. " does not exist") or nil, absent .. " does not exist"
    end
    local is_member, was_default = user.roles[role] == true, user.default_roles[role] == true
    local is_default, defaults = args.present and args.default, merge(user.default_roles)
    defaults[role] = is_default or nil
    local form = args.present and "GRANT %s TO %s;\n" or "REVOKE %s FROM %s;\n"
    local sql = (is_member ~= args.present and form:format(role_sql, args.account_sql) or "")
      .. (args.present and was_default ~= is_default and set_defaults(args, defaults) or "")
    if sql == "" then
      return nil
    end
    local fields = {
      target = ("%s in %s"):format(args.account, args.role),
      before = shown(is_member, was_default),
      after = shown(args.present, is_default),
      run = client.own(args.connection, sql),
    }
    return change.update(server.foreseen(args, fields, facts.mysql.users, function(users)
      local its = users[args.account] or merge(user)
      its.roles[role], its.default_roles[role] = args.present or nil, is_default or nil
    end))
  end,
}
