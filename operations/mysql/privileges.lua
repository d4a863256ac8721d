local grant = require "deploy.databases.mysql_grant"
local grants = require "deploy.databases.grants"
local restriction = require "operations.mysql._restriction"
local server = require "deploy.databases.mysql_server"

return operation {
  summary = "Grant privileges to a MySQL or MariaDB account, or revoke them, and leave all others.",
  details = "It needs MySQL 8 or MariaDB 10.4, or later. It looks at the account's own grants at exactly this level, "
    .. "not at its roles, columns or routines. `_` and `%` in a database's name are escaped, so that they open no "
    .. "other database, unless the account already has a grant under the unescaped name. On MySQL, `ALL` on `*.*` "
    .. "takes in the dynamic privileges. With its `partial_revokes`, revoking in a database what the account has on "
    .. "`*.*` makes a partial revoke, and granting it there lifts that; without, revoking it by name is refused.",
  example = [[mysql.privileges { user = "report", database = "app", privileges = { "SELECT", "SHOW VIEW" } }]],
  subject = "user",
  args = server.args {
    user = { "string", required = true, doc = [[The account's name, or that of a MySQL role, whose host is "%".]] },
    user_hostname = server.user_hostname,
    privileges = { "list", required = true, doc = "Such as `SELECT` or `ALL`." },
    database = { "string", default = "*", doc = "The database; `*` is the whole server." },
    table = { "string", default = "*", doc = "The table; `*` is the whole database." },
    wildcards = { "boolean", default = false, doc = "`database` is a pattern, with `_`, `%` and `\\`." },
    present = { "boolean", default = true, doc = "false revokes them, and the grant option with the last one." },
    with_grant_option = { "boolean", doc = "Whether the account may pass on its privileges at this level." },
    exclusive = { "boolean", default = false, doc = "Also revoke the account's other privileges at this level." },
    flush = { "boolean", doc = "Has no effect: a grant applies without FLUSH PRIVILEGES." },
  },
  prepare = function(args)
    server.prepare(args)
    grants.check(args)
    local names = {}
    for _, name in ipairs(grants.names(args.privileges, grant.ALIASES)) do
      args.with_grant_option = name == "GRANT OPTION" or args.with_grant_option
      names[#names + 1] = name ~= "GRANT OPTION" and name ~= "USAGE" and name or nil
    end
    args.privileges = names
    if args.table ~= "*" and (args.database == "*" or args.wildcards) then
      refuse("`table` needs the exact name of its `database`")
    end
  end,
  observe = function(args, seen)
    return server.observe(args, seen, {
      users = facts.mysql.users(args.connection),
      server = facts.mysql.server(args.connection),
      all = facts.mysql.privileges(args.connection),
      databases = args.database ~= "*" and not args.wildcards and facts.mysql.databases(args.connection),
      ignores_case = (args.database .. args.table):find("%u") and facts.mysql.ignores_case(args.connection),
      has_table = args.table ~= "*" and facts.mysql.has_table(args.database, args.table, args.connection),
    })
  end,
  owns = function(args, seen)
    args = server.as_stored(args, seen.ignores_case)
    local user = args.present and seen.users[args.account]
    if not user then
      return server.needed(args, seen)
    end
    local list, database =
      server.needed(args, seen, args.account), grant.rows(args, user.grants, seen.server.partial_revokes)[1]
    local held, wanted = grant.held(args, user, database), grant.wanted(args, seen.all)
    wanted["GRANT OPTION"] = args.with_grant_option or nil
    for name in pairs(wanted) do
      local label = ("%s on %s.%s for %s"):format(name, database, args.table, args.account)
      local own = { account = args.account, database = database, table = args.table, privilege = name }
      list[#list + 1] = server.resource(args, "mysql.privilege", label, held[name], own)
    end
    return list
  end,
  plan = function(args, seen)
    args = server.as_stored(args, seen.ignores_case)
    local user, wanted = seen.users[args.account], grant.wanted(args, seen.all)
    local absent = not user and "the account " .. args.account
      or seen.databases and not seen.databases[args.database] and "the database " .. args.database
      or seen.has_table == false and ("the table %s.%s"):format(args.database, args.table)
    if absent and args.present then
      missing(absent .. " does not exist")
    elseif not user then
      return nil, absent .. " does not exist"
    end
    local is_literal, is_database = seen.server.partial_revokes, args.database ~= "*" and args.table == "*"
    if is_literal and args.wildcards and args.present then
      refuse("with partial_revokes on, MySQL has no wildcards in grants; name each database")
    elseif is_database and not is_literal and not seen.server.is_mariadb then
      restriction.check_not_needed(args, user)
    end
    local changes = {}
    local asks_nothing = not (next(wanted) or args.exclusive) and args.with_grant_option == nil
    for index, database in ipairs(grant.rows(args, user.grants, is_literal)) do
      local row = (user.grants[database] or {})[args.table] or {}
      if asks_nothing and next(row) then
        refuse(
          ("USAGE alone changes nothing, and %s has %s; "):format(args.account, grants.shown(row))
            .. "to revoke that, use mysql.privileges with `exclusive = true`"
        )
      elseif index == 1 or not args.present then
        changes[#changes + 1] = grant.change(args, user, database, wanted)
      end
    end
    local partial = is_literal and is_database and restriction.change(args, user, wanted)
    if partial then
      table.insert(changes, args.present and 1 or #changes + 1, partial)
    end
    return changes
  end,
}
