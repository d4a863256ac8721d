-- Makes paths on the host equal to a list of entries, from the controller or from the host itself.
local owner = require "deploy.files.owner"
local paths = require "deploy.files.paths"
local resources = require "deploy.files.resources"

local tree = {}

local READABLE_BY_OTHERS, SETGID = 4, tonumber("2000", 8)

---@class TreeEntry
---@field path string? Where it is to be on the host. Without it, that is its `name` below `args.dest`.
---@field name string? Its path from the top.
---@field type string
---@field mode string
---@field target string?
---@field sha256 string?
---@field content Content?
---@field from string? A file on the host, in place of `content`.

---@param entry TreeEntry
---@param args table
---@return string
function tree.path(entry, args)
  return entry.path or paths.join(args.dest, assert(entry.name))
end

--- What stands at each entry's path. A link counts as the folder that it leads to, and never as a file.
---@param entries table<integer, TreeEntry> It may leave out those that are known to be right.
---@param args table
---@return table
function tree.observe(entries, args)
  local nodes, hashed = {}, { detail = "sha256" }
  for index, entry in next, entries do
    local path = tree.path(entry, args)
    nodes[index] = entry.type == "directory" and paths.look(path) or fs.lookup(path, hashed)
  end
  return nodes
end

--- Whether all the `owners` of a lookup with `like` have these ids.
---@param owners { uid: integer, gid: integer }[]
---@param ids table
---@return boolean
function tree.are_owned(owners, ids)
  for _, found in ipairs(owners) do
    if (ids.uid or found.uid) ~= found.uid or (ids.gid or found.gid) ~= found.gid then
      return false
    end
  end
  return true
end

--- Gives the node of an entry's folder, if that is missing. A missing `root` stands for all folders.
---@param entries TreeEntry[] With their `name`.
---@param nodes table From `tree.observe`, for folders.
---@param root Node
---@return fun(entry: TreeEntry): Node?
function tree.absent_folders(entries, nodes, root)
  local by_name = {}
  for index, at in next, nodes do
    by_name[assert(entries[index].name)] = not at.target.type and at.target or nil
  end
  return function(entry)
    return not root.type and root or by_name[assert(entry.name):match("^(.*)/") or ""]
  end
end

---@param entry TreeEntry
---@return string?
function tree.sha256(entry)
  return (entry.content or entry).sha256
end

---@param entry TreeEntry
---@param path string
---@param wanted table
---@return table
local function making(entry, path, wanted)
  local fields = merge(wanted, { path = path, target = entry.target, from = entry.from })
  fields.content, fields.follow = entry.content, entry.type == "directory"
  return fs[entry.type == "file" and "write" or entry.type](fields)
end

---@param entry TreeEntry
---@param at table
---@param args table
---@param seen table
---@param contents table<string, string|false> By inode, its entries' SHA-256; false if they disagree.
---@return Change?
local function converge(entry, at, args, seen, contents)
  local path, is_folder = tree.path(entry, args), entry.type == "directory"
  local room = {
    force = args.force,
    force_backup = args.force_backup,
    force_backup_dir = args.force_backup_dir,
    create_remote_dir = false,
  }
  local actions, node = paths.make_room(path, at, entry.type, room)
  local wanted = owner.ids(args, seen.owner)
  if entry.type ~= "link" then
    wanted.mode = fs.mode(entry.mode, node.mode or tonumber(is_folder and "777" or "666", 8) & ~node.umask, is_folder)
  end
  -- A folder goes on passing its group down, unless the call says otherwise.
  if is_folder and not args.dir_mode then
    local mode = wanted.mode | (node.mode or node.above and node.above.mode or 0) & SETGID
    -- The kernel clears the bit when a user outside that group sets the mode.
    wanted.mode = (mode == node.mode or not node.foreign_group) and mode or wanted.mode
  end
  local is_equal = node.type and node.sha256 == tree.sha256(entry) and node.target == entry.target
  -- A source's mode is no one's choice for a secret: git gives 644 to all that it checks out.
  if entry.type == "file" and not args.mode then
    if not is_equal then
      wanted.mode, wanted.default_mode = nil, wanted.mode
    elseif wanted.mode & ~node.mode & READABLE_BY_OTHERS ~= 0 and (entry.content or node).private then
      wanted.mode = nil
    end
  end
  if is_equal then
    return paths.adjust(path, node, wanted, seen)
  elseif node.type and args.overwrite == false then
    refuse(path .. " exists and differs; set `overwrite = true` to replace it")
  end
  -- Written in place, it would pass its content on to an entry that is to have another.
  if node.type == "file" and contents[node.inode] == false then
    actions[#actions + 1], wanted = fs.remove { path = path }, merge({ uid = node.uid, gid = node.gid }, wanted)
  end
  actions[#actions + 1] = making(entry, path, wanted)
  return node.type and change.update { target = path, run = actions } or paths.create(path, at, actions)
end

--- Adds the changes for every entry that was observed. A folder must come before what it holds.
---@param changes Change[]
---@param entries TreeEntry[]
---@param nodes table From `tree.observe`.
---@param args table `user`, `group`, `overwrite`, and `force` with its relatives.
---@param seen table With `owner`.
function tree.plan(changes, entries, nodes, args, seen)
  local contents = {}
  for index, node in next, nodes do
    if node.type == "file" and node.links > 1 then
      local sha256 = tree.sha256(entries[index])
      contents[node.inode] = (contents[node.inode] == nil or contents[node.inode] == sha256) and sha256 or false
    end
  end
  for index, entry in ipairs(entries) do
    local node = nodes[index]
    changes[#changes + 1] = node and converge(entry, node.entry and node or { entry = node }, args, seen, contents)
  end
end

--- Adds a resource for each entry, for an operation's `owns`.
---@param list Resource[]
---@param entries TreeEntry[]
---@param nodes table From `tree.observe`.
---@param root string? The folder that holds the entries which were not observed, since they are right.
---@return Resource[]
function tree.resources(list, entries, nodes, root)
  for index, entry in ipairs(entries) do
    local at = nodes[index] or { path = paths.join(assert(root), assert(entry.name)), type = entry.type }
    local left = { type = entry.type, sha256 = tree.sha256(entry), target = entry.target }
    list[#list + 1] = resources.at(at.entry and at.target or at, left)
  end
  return list
end

--- The change that makes the missing folders above a node, if there are any.
---@param node Node
---@param ids table Who is to own the node.
---@return Change?
function tree.parents(node, ids)
  local actions = paths.parents(node, ids)
  return actions[1] and change.create { run = actions } or nil
end

--- Where `src` goes: into `dest` if that is a folder, or else to `dest` itself.
---@param args table `src`, and `dest` or `to`.
---@param dest Node? What `args.dest` leads to.
---@return string
function tree.destination(args, dest)
  local inside = args.dest and (args.dest:sub(-1) == "/" or assert(dest).type == "directory")
  return inside and paths.join(args.dest, args.src:match("([^/]+)/*$")) or args.to or args.dest
end

--- The arguments by which `files.copy` and `files.move` name their two ends, with an operation's `own`.
---@param own table
---@return table
function tree.ends(own)
  own.src = { "path", required = true, doc = "The file or folder on the host." }
  own.dest = { "path", doc = "The folder to put it in, made if this ends in /. For a file it may be the new path." }
  own.to = { "path", doc = "The new path itself, in place of `dest`." }
  return own
end

---@param args table
function tree.check_ends(args)
  local name = args.src:match("([^/]+)/*$")
  if (args.dest == nil) == (args.to == nil) then
    refuse("give either `dest`, the folder to put it in, or `to`, its new path")
  elseif not name or name == "." or name == ".." or args.src:find("^~/*$") then
    refuse("`src` must end in the name of a file or folder")
  end
end

--- A folder that took the name `dest` would go inside itself on the next run.
---@param args table
---@param source Node
---@param target Node
---@param path string From `tree.destination`.
function tree.check_destination(args, source, target, path)
  if source.type == "directory" and path == args.dest then
    missing(("%s is not a folder; write `to` for a folder's new name, or end `dest` in / to have it made"):format(path))
  elseif source.type ~= "directory" and path:sub(-1) == "/" then
    refuse(("%s ends in /, so it names a folder; write `dest` to put %s in it"):format(path, args.src))
  elseif (target.path .. "/"):find(source.path .. "/", 1, true) == 1 and target.path ~= source.path then
    refuse(("%s is inside %s"):format(path, args.src))
  elseif source.path:find(target.path:gsub("/$", "") .. "/", 1, true) == 1 then
    refuse(("%s holds %s itself"):format(path, args.src))
  end
end

return tree
