local paths = require "deploy.files.paths"

local KINDS = { u = "user", user = "user", g = "group", group = "group" }

--- Takes `entry` apart into the arguments that it stands for.
---@param args table
local function split_entry(args)
  local rest, prefixes = args.entry:gsub("^d[a-z]*:", "")
  args.default = args.default or prefixes > 0
  args.etype, args.entity, args.permissions = rest:match("^([^:]*):?([^:]*):?(.*)$")
end

--- The path, and with `recursive` what is below it, apart from links.
---@param args table
---@param task AnsibleTask
---@return string[]
local function targets(args, task)
  local all = { args.path }
  local node = args.recursive and task:get(fs.lookup(args.path, { follow = true, tree = true }))
  for _, entry in ipairs(node and node.entries or {}) do
    if entry.type == "directory" or entry.type ~= "link" and not args.default then
      all[#all + 1] = paths.join(args.path, entry.path)
    end
  end
  return all
end

return ansible.module {
  summary = "Keep a user's or a group's entry in a path's ACL, or out of it.",
  collection = "ansible.posix",
  differences = {
    "The mask is widened by as much as the entry needs, and never narrowed.",
    "`recursive` does not follow the links below the folder, and mends an entry that only one path there lacks.",
    "The result has no `acl`.",
  },
  args = {
    path = { "path", required = true, aliases = { "name" } },
    state = { "str", required = true, choices = { "present", "absent" } },
    entry = { "str" },
    etype = { "str", choices = { "user", "group" } },
    entity = { "str" },
    permissions = { "str" },
    default = { "bool", default = false },
    recursive = { "bool", default = false, aliases = { "recurse" } },
    follow = { "bool", default = true, choices = { true } },
    recalculate_mask = { "str", default = "default", choices = { "default" } },
  },
  run = function(args, task)
    if args.entry and (args.etype or args.entity or args.permissions) then
      task:fail "'entry' MUST NOT be set when 'entity', 'etype' or 'permissions' are set."
    elseif args.entry then
      split_entry(args)
    end
    if not KINDS[args.etype] or (args.entity or "") == "" then
      task:unsupported "an ACL entry that names no user or group"
    end
    local call = { [KINDS[args.etype]] = args.entity, default = args.default, present = args.state == "present" }
    call.permissions = call.present and args.permissions or nil
    for _, path in ipairs(targets(args, task)) do
      task:call("files.acl", merge(call, { path = path }))
    end
    return {}
  end,
}
