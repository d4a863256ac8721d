local exclusion = require "operations.files._exclude"
local owner = require "deploy.files.owner"
local paths = require "deploy.files.paths"
local resources = require "deploy.files.resources"
local tree = require "operations.files._tree"

local PERMISSIONS, OWNER_ENTERS = tonumber("777", 8), tonumber("100", 8)

---@param root string
---@param name string? A path from `root`.
---@param mounts table
---@return boolean
local function is_mounted_below(root, name, mounts)
  return name ~= nil and (mounts[paths.join(root, name)] ~= nil or is_mounted_below(root, name:match("^(.*)/"), mounts))
end

--- Removes what the source lacks. A folder that holds something excluded stays, with only that in it.
---@param changes Change[]
---@param args table
---@param seen table
local function delete_extras(changes, args, seen)
  local extras, root = seen.compared.entries or {}, seen.at.target.path
  local is_excluded, kept, gone = exclusion(args), {}, {}
  for _, entry in ipairs(extras) do
    local path = (is_excluded(entry) or seen.mounts and is_mounted_below(root, entry.path, seen.mounts)) and entry.path
      or nil
    while path and not kept[path] do
      kept[path], path = true, path:match("^(.*)/")
    end
  end
  for _, entry in ipairs(extras) do
    local parent, path = entry.path:match("^(.*)/") or "", paths.join(args.dest, entry.path)
    local inside_gone = gone[parent] or (args.names[parent] or "directory") ~= "directory"
    gone[entry.path] = inside_gone or not kept[entry.path]
    if gone[entry.path] and not inside_gone then
      changes[#changes + 1] = change.delete { target = path, run = fs.remove { path = path } }
    end
  end
end

--- The entries that need a closer look, by their index.
---@param args table
---@param seen table
---@param is_all boolean? Every entry does.
---@return table<integer, TreeEntry>
local function suspects(args, seen, is_all)
  local ids, entries = owner.ids(args, seen.owner), {}
  is_all = is_all or not tree.are_owned(seen.compared.owners, ids)
  for position = 1, is_all and #args.entries or #seen.compared.unlike do
    local index = is_all and position or seen.compared.unlike[position]
    entries[index] = args.entries[index]
  end
  return entries
end

--- What stands at the suspects' paths, to keep under `seen.folders` and then `seen.files`. Nothing is in a folder that
--- is missing, so that needs no look.
---@param args table
---@param seen table
---@return table
local function observe_suspects(args, seen)
  local entries, absent = {}, seen.folders and tree.absent_folders(args.entries, seen.folders, seen.at.target)
  for index, entry in next, suspects(args, seen) do
    local is_folder = entry.type == "directory"
    local is_due = not absent and is_folder or absent and not is_folder and not absent(entry)
    entries[index] = is_due and seen.at.target.type and entry or nil
  end
  return tree.observe(entries, args)
end

--- Both together, with the node of a missing folder for each entry that needed no look.
---@param args table
---@param seen table
---@return table<integer, table>
local function nodes_of(args, seen)
  local nodes, absent = {}, tree.absent_folders(args.entries, seen.folders, seen.at.target)
  for index, entry in ipairs(args.entries) do
    nodes[index] = seen.folders[index] or seen.files[index] or absent(entry)
  end
  return nodes
end

--- Refuses to give a folder another mode than a `mode` that suits folders, since pyinfra gives it to them too.
---@param args table
---@param seen table
local function check_folder_modes(args, seen)
  local mode = args.mode and not args.dir_mode and tonumber(args.mode, 8)
  if not mode or mode & OWNER_ENTERS == 0 then
    return
  end
  local root = seen.at.target
  ---@type string?
  local other = not root.type and PERMISSIONS & ~root.umask ~= mode & PERMISSIONS and args.dest or nil
  for index, entry in ipairs(args.entries) do
    local at = entry.type == "directory" and (seen.folders[index] or not root.type and seen.at)
    local own = at and fs.mode(entry.mode, 0, true) & PERMISSIONS
    if at and own ~= mode & PERMISSIONS and not (at.target.type and own == at.target.mode & PERMISSIONS) then
      other = other or tree.path(entry, args)
    end
  end
  if other then
    refuse(("`mode` is only for files, so the folder %s would get another; give `dir_mode` too"):format(other))
  end
end

--- Refuses to delete the copy that rsync and Ansible keep: without a last slash, they put `src` itself into `dest`.
---@param args table
---@param seen table
local function check_not_nested(args, seen)
  local name = args.src:match("[^/]+$")
  for _, entry in ipairs(args.delete and name ~= args.dest:match("([^/]+)/*$") and seen.compared.entries or {}) do
    if entry.path == name and entry.type == "directory" and not exclusion(args)(entry) then
      local advice = "give that as `dest` if it is the copy of `src`, or else end `src` in /"
      refuse(("`delete` would remove %s; %s"):format(paths.join(args.dest, name), advice))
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
  args = paths.args {
    src = { "local_path", required = true, doc = "The folder on the controller." },
    dest = { "path", required = true, doc = "The folder on the host that gets what `src` holds." },
    mode = {
      "mode",
      doc = 'The mode of files; by default each has that of its source. One such as "750" needs `dir_mode` beside it '
        .. "where a folder would get another.",
    },
    dir_mode = {
      "mode",
      doc = "The mode of folders, `dest` too; by default each below it has that of its source, and setgid stays.",
    },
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
        entry.name, entry.path = entry.path, nil
        entry.mode = args[entry.type == "directory" and "dir_mode" or "mode"] or entry.mode
      end
    end
    local lists = (args.delete or args.lists_extras) and args.dest:find("[^/]") ~= nil
    args.compared = fs.lookup(args.dest, { follow = true, tree = lists, like = args.entries })
  end,
  observe = function(args, seen)
    if not seen.at then
      local mounts = args.delete and args.spares_mounts and facts.server.mounts()
      return { at = paths.look(args.dest), owner = owner.observe(args), compared = args.compared, mounts = mounts }
    elseif args.delete and seen.at.target.path == "/" then
      refuse("`delete` would empty the whole host")
    elseif not seen.files then
      return { [seen.folders and "files" or "folders"] = observe_suspects(args, seen) }
    end
    -- The other names of a file that differs may be among the entries that are right.
    local has_other_names = false
    for index, node in next, not seen.all_nodes and seen.files or {} do
      has_other_names = has_other_names
        or node.type == "file" and node.links > 1 and node.sha256 ~= tree.sha256(args.entries[index])
    end
    return { all_nodes = has_other_names and tree.observe(suspects(args, seen, true), args) }
  end,
  owns = function(args, seen)
    local root, nodes = seen.at.target, nodes_of(args, seen)
    for index, entry in ipairs(args.entries) do
      local is_unseen = nodes[index] and not seen.folders[index] and not seen.files[index]
      local rest = root.type and entry.name:match("[^/]*$") or entry.name
      nodes[index] = is_unseen and { path = paths.join(nodes[index].path, rest) } or nodes[index]
    end
    return tree.resources(resources.path(root, { type = "directory" }), args.entries, nodes, root.path)
  end,
  plan = function(args, seen)
    check_folder_modes(args, seen)
    check_not_nested(args, seen)
    local actions, root = paths.make_room(args.dest, seen.at, "directory", args, owner.ids(args, seen.owner))
    local wanted = owner.wanted({ user = args.user, group = args.group, mode = args.dir_mode }, seen.owner, root, true)
    actions[#actions + 1] = fs.directory(merge(wanted, { path = args.dest, follow = true }))
    local changes = { not root.type and paths.create(args.dest, seen.at, actions) or nil }
    changes[1] = changes[1] or paths.adjust(args.dest, root, wanted, seen)
    tree.plan(changes, args.entries, seen.all_nodes or nodes_of(args, seen), args, seen)
    delete_extras(changes, args, seen)
    return changes
  end,
}
