local exclusion = require "operations.files._exclude"
local owner = require "operations.files._owner"
local place = require "operations.files._place"
local tree = require "operations.files._tree"

--- Removes what the source lacks. A folder that holds something excluded stays, with only that in it.
---@param changes Change[]
---@param args table
---@param present Node[]
local function delete_extras(changes, args, present)
  local is_excluded, kept, gone = exclusion(args), {}, {}
  for _, entry in ipairs(present) do
    local path = (args.names[entry.path] or is_excluded(entry)) and entry.path or nil
    while path and not kept[path] do
      kept[path], path = true, path:match("^(.*)/")
    end
  end
  for _, entry in ipairs(present) do
    local parent, path = entry.path:match("^(.*)/") or "", place.join(args.dest, entry.path)
    local inside_gone = gone[parent] or (args.names[parent] or "directory") ~= "directory"
    gone[entry.path] = inside_gone or not kept[entry.path]
    if gone[entry.path] and not inside_gone then
      changes[#changes + 1] = change.delete { target = path, run = fs.remove { path = path } }
    end
  end
end

return operation {
  summary = "Keep a folder on the host equal to one on the controller.",
  details = "Files are compared by SHA-256, and each is swapped in whole. Links are copied as links. Times are not "
    .. "copied. A pattern without a slash matches a name at any depth, and any other a path from `src`; `**` "
    .. "crosses folders. What is excluded is neither sent nor deleted.",
  example = [[files.sync { src = "site", dest = "/srv/www", delete = true, exclude = "*.log", exclude_dir = ".git" }]],
  subject = "dest",
  args = place.args {
    src = { "local_path", required = true, doc = "The folder on the controller." },
    dest = { "path", required = true, doc = "The folder on the host that gets what `src` holds." },
    mode = { "mode", doc = "The mode of files; by default each has that of its source." },
    dir_mode = { "mode", doc = "The mode of folders, `dest` too; by default each below it has that of its source." },
    delete = { "boolean", default = false, doc = "Remove what `src` does not have." },
    exclude = { "list", doc = "Glob patterns for files and folders to leave alone." },
    exclude_dir = { "list", doc = "The same, for folders only." },
  },
  prepare = function(args)
    local is_excluded = exclusion(args)
    args.entries, args.names = {}, {}
    for _, entry in
      ipairs(controller.tree(args.src) --[=[@as table[]]=])
    do
      if not is_excluded(entry) then
        args.names[entry.path], args.entries[#args.entries + 1] = entry.type, entry
        entry.path, entry.sha256 = place.join(args.dest, entry.path), entry.content and entry.content.sha256
        entry.mode = args[entry.type == "directory" and "dir_mode" or "mode"] or entry.mode
      end
    end
  end,
  observe = function(args, seen)
    if seen.at then
      return args.delete and seen.at.target.path == "/" and refuse("`delete` would empty the whole host") or nil
    end
    return {
      at = place.look(args.dest),
      owner = owner.observe(args),
      nodes = tree.observe(args.entries),
      present = args.delete and args.dest:find("[^/]") and fs.lookup(args.dest, { follow = true, tree = true })
        or false,
    }
  end,
  plan = function(args, seen)
    local actions, root = place.make_room(args.dest, seen.at, "directory", args)
    local wanted = owner.wanted({ user = args.user, group = args.group, mode = args.dir_mode }, seen.owner, root, true)
    actions[#actions + 1] = fs.directory(merge(wanted, { path = args.dest, follow = true }))
    local changes = { not root.type and place.create(args.dest, seen.at, actions) or nil }
    changes[1] = changes[1] or place.adjust(args.dest, root, wanted, seen)
    tree.plan(changes, args.entries, args, seen)
    delete_extras(changes, args, seen.present and seen.present.entries or {})
    return changes
  end,
}
