local filled = require("ansible.modules._databases").filled
local mysql = require "ansible.modules._mysql"

--- One that exists keeps its encoding and collation.
---@param name string
---@param args table
---@return table
local function database(name, args)
  local own = { database = name, present = args.state ~= "absent" }
  if own.present then
    own.charset, own.collate, own._create_only = filled(args.encoding), filled(args.collation), { "charset", "collate" }
  end
  return own
end

return ansible.module {
  summary = "Create or drop MySQL or MariaDB databases, or dump or import one.",
  collection = "community.mysql",
  differences = {
    mysql.SOCKET,
    "A dump is consistent, has routines and events too, and has mode 600. If it fails, the old file stays.",
    "An import of `all` runs none of the client's own commands, such as `source`.",
    "The result has no `executed_commands`.",
  },
  args = mysql.args {
    name = { "list", required = true, aliases = { "db" } },
    state = { "str", default = "present", choices = { "present", "absent", "dump", "import" } },
    encoding = { "str" },
    collation = { "str" },
    target = { "path" },
  },
  run = function(args, task)
    local names, has_file = {}, args.state == "dump" or args.state == "import"
    for index, name in ipairs(args.name) do
      names[index] = name:match("^%s*(.-)%s*$")
    end
    local is_all = #names == 1 and names[1] == "all"
    if not names[1] or has_file and not args.target then
      task:fail(("`state: %s` needs `%s`"):format(args.state, names[1] and "target" or "name"))
    elseif is_all and not has_file then
      task:fail("`name: all` is only for a dump or an import")
    elseif has_file and names[2] then
      task:unsupported(("`state: %s` for several databases"):format(args.state), "name one, or `all`")
    elseif args.state == "dump" and filled(args.encoding) then
      task:unsupported("`encoding` for a dump", "it is written in utf8mb4")
    end
    local login, only = mysql.login(args, task), not is_all and names[1] or nil
    for _, name in ipairs(args.state ~= "dump" and only and names or {}) do
      mysql.call("database", database(name, args), login, task)
    end
    if args.state == "dump" then
      mysql.call("dump", { database = only, dest = args.target }, login, task)
    elseif args.state == "import" then
      local load = { database = only, one_database = not is_all, src = args.target, charset = filled(args.encoding) }
      mysql.call("load", load, login, task)
    end
    return { db = table.concat(names, " "), db_list = names }
  end,
}
