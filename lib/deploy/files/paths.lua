-- A path that an operation manages: what stands there, making room, and its owner and mode.
local owner = require "deploy.files.owner"
local validator_for = require "deploy.files.validators"

local paths = {}

local PERMISSIONS, SETGID, NEW_FILE = tonumber("777", 8), tonumber("2000", 8), tonumber("666", 8)

--- The arguments that all such operations share, with an operation's `own`.
---@param own table<string, Argument|false>
---@return table<string, Argument>
function paths.args(own)
  local args = {
    create_remote_dir = { "boolean", default = true, doc = "Create missing parent folders." },
    force = { "boolean", default = false, doc = "Replace something of another type at the path." },
    force_backup = { "boolean", default = true, doc = "With `force`, move it aside as `PATH.backup-N` first." },
    force_backup_dir = { "path", doc = "The folder to move it to; by default its own." },
  }
  for _, specs in ipairs { owner.args, own } do
    for name, spec in pairs(specs) do
      args[name] = spec or nil
    end
  end
  return args
end

---@param folder string
---@param name string
---@return string
function paths.join(folder, name)
  return folder:gsub("/+$", "") .. "/" .. name
end

--- The path as a command can take it: as given if it is absolute, or else once `node` has been seen.
---@param path string
---@param node Node?
---@return string?
function paths.absolute(path, node)
  return path:sub(1, 1) == "/" and path or node and node.path
end

--- An owner as chown takes it, or "" for none. Ids go first, since BusyBox splits a name at a dot.
---@param ids table From `owner.ids`.
---@return string
function paths.chown_word(ids)
  local user = not is_unknown(ids.uid) and ids.uid or ids.user or ids.uid
  local group = not is_unknown(ids.gid) and ids.gid or ids.group or ids.gid
  return tostring(user or "") .. (group and ":" .. tostring(group) or "")
end

--- A command that writes at the node must keep to the rule on links that `fs` actions keep.
---@param node Node
function paths.check_links(node)
  if node.foreign_link then
    refuse(node.foreign_link)
  elseif node.blocked_by then
    refuse(("%s is not a folder, so %s cannot be made"):format(node.blocked_by, node.path))
  end
end

---@type Argument
paths.backup = {
  "boolean|string",
  default = false,
  doc = 'Keep the old content beside it, as `PATH.backup-TIME`. With "~" it is `PATH.0.TIME~`, which most programs '
    .. "that read a whole folder pass over.",
}

---@type Argument
paths.protect_secrets = {
  "boolean",
  default = true,
  doc = "false gives a file that holds a secret or a key the mode that any other would get.",
}

---@type Argument
paths.parents_mode = {
  "mode|boolean",
  doc = "Give each missing folder above it `user`, `group` and this mode; with `true`, the umask's mode.",
}

--- The time is the start of the run, so several edits of one file keep one backup.
---@param path string
---@param style true|string
---@return string
local function backup_name(path, style)
  if style ~= true and style ~= "~" then
    refuse('`backup` must be true, false or "~"')
  end
  return path .. os.date(style == "~" and "!.0.%Y-%m-%d@%H:%M:%S~" or "!.backup-%Y%m%dT%H%M%SZ")
end

--- The path itself as `entry`, and what it leads to as `target`.
---@param path string
---@param detail string?
---@param backup boolean|string|nil Look for this run's backup too.
---@return table<string, Fact>
function paths.look(path, detail, backup)
  return {
    entry = fs.lookup(path),
    target = fs.lookup(path, { follow = true, detail = detail }),
    backup = backup and fs.lookup(backup_name(path, backup)) or nil,
  }
end

---@param path string
---@param args table
---@param seen table
---@param detail string?
---@return table
function paths.observe(path, args, seen, detail)
  if args.present == false then
    return { at = { entry = fs.lookup(path) } }
  end
  return {
    at = paths.look(path, detail, args.backup),
    owner = owner.observe(args),
    holders = owner.observe_holders(seen.owner, seen.at and seen.at.target),
  }
end

--- For an operation's `exists`.
---@param _ table
---@param seen table
---@return boolean
function paths.exists(_, seen)
  return (seen.at.target or seen.at.entry).type ~= nil
end

--- The action with which `force` makes room.
---@param entry Node
---@param args table
---@return table
function paths.move_aside(entry, args)
  if not args.force_backup and args.force_backup_dir then
    refuse(
      ("`force_backup = false` would delete %s, and not move it to `force_backup_dir`; leave one out"):format(
        entry.path
      )
    )
  elseif not args.force_backup then
    return fs.remove { path = entry.path }
  end
  local stem = args.force_backup_dir and args.force_backup_dir .. entry.path:match("/[^/]*$") or entry.path
  return fs.move { path = entry.path, to = stem .. ".backup-" .. entry.inode:match("%d+$") }
end

--- Refuses to make anything but a folder of a path that ends in a slash.
---@param path string
---@param node Node
---@param kind string
function paths.check_name(path, node, kind)
  if kind ~= "directory" and node.type ~= kind and path:sub(-1) == "/" then
    refuse(("%s ends in /, so it names a folder; add the name of the %s"):format(path, kind))
  end
end

--- Whether the nearest folder above a missing node is that of the user who is to own it, as a home is.
---@param node Node
---@param ids table
---@return boolean
function paths.is_in_own_folder(node, ids)
  return ids.uid ~= nil and ids.uid ~= 0 and node.above ~= nil and node.above.uid == ids.uid
end

--- The actions that make the missing folders above a node. In its owner's own folder they are that user's, who could
--- otherwise put nothing else there.
---@param node Node
---@param ids table? Who is to own the node.
---@param with_nearest boolean? The nearest one is that owner's anywhere.
---@return table[]
function paths.parents(node, ids, with_nearest)
  local actions, missing_parents = {}, node.missing_parents or {}
  for index, parent in ipairs(missing_parents) do
    local is_theirs = paths.is_in_own_folder(node, ids or {}) or with_nearest and index == #missing_parents
    local own = is_theirs and ids or {}
    actions[index] = fs.directory { path = parent, uid = own.uid, gid = own.gid }
  end
  return actions
end

--- The mode that a folder would get at a missing node.
---@param node Node
---@return integer
function paths.new_folder_mode(node)
  return PERMISSIONS & ~node.umask | (node.above and node.above.mode & SETGID or 0)
end

--- `paths.parents` for an operation that takes `create_remote_dir`, and perhaps `parents_mode`.
---@param node Node
---@param args table
---@param ids table?
---@param with_nearest boolean?
---@return table[]
function paths.wanted_parents(node, args, ids, with_nearest)
  if args.create_remote_dir == false then
    return {}
  elseif not args.parents_mode then
    return paths.parents(node, ids, with_nearest)
  end
  local actions = {}
  local mode = args.parents_mode ~= true and fs.mode(args.parents_mode, paths.new_folder_mode(node), true) or nil
  for index, parent in ipairs(node.missing_parents or {}) do
    actions[index] = fs.directory(merge(ids or {}, { path = parent, mode = mode }))
  end
  return actions
end

--- The actions after which something of type `kind` can be made, and the node as it then stands.
---@param path string
---@param at table `seen.at`
---@param kind string
---@param args table
---@param ids table? Who is to own it, and unless it is a folder, its own folder if that must be made.
---@return table[] actions
---@return Node node
function paths.make_room(path, at, kind, args, ids)
  local node = at.target or at.entry
  paths.check_name(path, node, kind)
  if node.type and node.type ~= kind then
    if not args.force then
      local what = at.entry.type == "link" and node.type ~= "link" and "a link to a " or "a "
      refuse(("%s is %s%s, not a %s; set `force = true` to replace it"):format(path, what, node.type, kind))
    end
    return { paths.move_aside(at.entry, args) }, { path = at.entry.path, umask = node.umask }
  end
  return paths.wanted_parents(node, args, ids, kind ~= "directory"), node
end

--- The actions that leave a folder with this owner at the node, and any missing ones above it.
---@param node Node
---@param ids table
---@param above table? The owner for whom `paths.parents` makes those above.
---@return table[]
function paths.folders(node, ids, above)
  local actions = paths.parents(node, above)
  actions[#actions + 1] = (not node.type or next(ids)) and fs.directory(merge(ids, { path = node.path })) or nil
  return actions
end

--- The change that gives an existing node its owner and mode, if it lacks them.
---@param path string
---@param node Node
---@param wanted table
---@param seen table
---@return Change?
function paths.adjust(path, node, wanted, seen)
  local differs, maybe = owner.compare(wanted, node, seen.holders)
  if differs then
    local action = fs.attributes(merge(wanted, { path = path, follow = node.type ~= "link" }))
    return change.update { target = path, run = action, maybe = maybe }
  end
end

--- A creation, or a replacement if something of another type had to make room.
---@param path string
---@param at table `seen.at`
---@param actions table[]
---@return Change
function paths.create(path, at, actions)
  local old = at.target or at.entry
  if old.type then
    local reason = ("%s is a %s"):format(path, at.entry.type)
    return change.replace { target = path, run = actions, reason = reason }
  end
  return change.create { target = path, run = actions }
end

--- Removes the path if it is of type `kind`. A link is removed itself, never what it leads to.
---@param path string
---@param entry Node
---@param kind string
---@param args table
---@return Change?
---@return string? reason
function paths.remove(path, entry, kind, args)
  if not entry.type then
    return nil, "it does not exist"
  elseif entry.path == "/" or path:find("^%.%.?/*$") or path:find("/%.%.?/*$") then
    refuse(("%s is the root folder or ends in a dot, so it is not removed"):format(path))
  elseif entry.type == kind or entry.type == "link" then
    return change.delete { target = path, run = fs.remove { path = path } }
  elseif not args.force then
    refuse(("%s is a %s, not a %s; set `force = true` to remove it"):format(path, entry.type, kind))
  end
  return change.delete { target = path, run = paths.move_aside(entry, args) }
end

--- Writes the file beside its path and removes it again, so that a failed `validate` or a full disk is found
--- before anything has made room for it.
---@param file table As `fs.write` takes it.
---@param node Node
---@return table[]
local function rehearse(file, node)
  local folder, name = node.path:match("^(.*/)([^/]*)$")
  -- Some validators go by a file's extension.
  local trial = folder .. ".deploy-trial" .. (name:match("%.%w+$") or ""):sub(1, 32)
  return { fs.write(merge(file, { path = trial })), fs.remove { path = trial } }
end

--- Makes the path a file that holds `content`; with nil, whatever it holds now, or nothing.
---@param path string
---@param at table `seen.at`, with the target's `sha256` unless `content` is nil.
---@param content Content|{ from: string, sha256: string }|nil The second is a file on the host.
---@param args table
---@param seen table
---@return Change?
function paths.file(path, at, content, args, seen)
  if args.follow == false and at.entry.type == "link" and content then
    at = { entry = at.entry, target = at.entry }
    args = merge(args, { force = true, force_backup = false })
  end
  local actions, node = paths.make_room(path, at, "file", args, owner.ids(args, seen.owner))
  local is_protected = args.protect_secrets ~= false
  if is_protected and args.mode and not node.type and content and content.private then
    -- A mode such as "u+x" says nothing of others.
    node = merge(node, { umask = tonumber(args.group and "027" or "077", 8) })
  end
  local wanted = owner.wanted(args, seen.owner, node, false)
  local touch = args.mtime and fs.touch { path = path, mtime = args.mtime }
  if node.type and (content == nil or content.sha256 == node.sha256) then
    if not touch or node.mtime == args.mtime then
      return paths.adjust(path, node, wanted, seen)
    end
    local adjusted = paths.adjust(path, node, wanted, seen)
    local run = adjusted and { touch, adjusted.run } or touch
    return change.update { target = path, run = run, reason = "its time of modification differs" }
  end
  if node.type and at.backup and not at.backup.type then
    local copy = { path = at.backup.path, from = path, uid = node.uid, gid = node.gid, mode = node.mode & PERMISSIONS }
    actions[#actions + 1] = fs.write(copy)
  end
  wanted.path, wanted.validate = path, args.validate or validator_for(node.path or path)
  wanted.from = type(content) == "table" and content.from or nil
  wanted.content = not wanted.from and (content or "") or nil
  wanted.mode = wanted.mode or not is_protected and (node.mode or NEW_FILE & ~node.umask) or nil
  if content and (at.target or at.entry).type and not node.type then
    actions = table.move(actions, 1, #actions, 3, rehearse(wanted, node))
  end
  actions[#actions + 1] = fs.write(wanted)
  actions[#actions + 1] = touch or nil
  return node.type and change.update { target = path, run = actions } or paths.create(path, at, actions)
end

--- A node as `facts.files.stat` gives it.
---@param node Node
---@return table|false
function paths.describe(node)
  if not node.type then
    return false
  end
  local stat = { mode = ("%03o"):format(node.mode) }
  for _, field in ipairs { "type", "user", "group", "uid", "gid", "size", "mtime", "target" } do
    stat[field] = node[field]
  end
  return stat
end

--- For an operation's `results`: the `stat` of what it leaves, and the path of any `backup` that this run has made.
paths.results = {
  stat = function(_, seen)
    local at = seen.inside or seen.at
    return paths.describe(at.target or at.entry)
  end,
  backup = function(_, seen)
    local backup = (seen.inside or seen.at).backup
    return backup and backup.type and backup.path or nil
  end,
}

---@type Argument
paths.validate = {
  "string",
  doc = "A command that must accept the new file before it is swapped in; `%s` is its path. "
    .. "The files of sudo, doas and sshd have one by default.",
}

---@param args table
function paths.check_validate(args)
  if args.validate and not args.validate:find("%s", 1, true) then
    refuse('`validate` must hold %s, which stands for the new file: validate = "nginx -t -c %s"')
  end
end

return paths
