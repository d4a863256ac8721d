local owner = require "deploy.files.owner"
local paths = require "deploy.files.paths"
local resources = require "deploy.files.resources"

--- The kernel knows no `~`.
---@param args table
---@param seen table
---@return string?
local function target_of(args, seen)
  return args.target and seen.home and seen.home.path:gsub("/$", "") .. args.target:sub(2) or args.target
end

--- A relative target starts at a symbolic link's folder.
---@param args table
---@return string
local function destination_of(args)
  local is_relative = args.symbolic and not args.target:find("^[/~]")
  return (is_relative and args.path:match("^.*/") or "") .. args.target
end

---@param args table
---@param seen table
---@return Change?
local function symbolic(args, seen)
  local ids = owner.ids(args, seen.owner)
  local actions, node = paths.make_room(args.path, seen.at, "link", args, ids)
  local target = target_of(args, seen)
  if node.type and (target == nil or node.target == target) then
    return paths.adjust(args.path, node, ids, seen)
  end
  -- A new link would otherwise lose the owner of the one that it replaces.
  local kept = {
    uid = node.uid,
    gid = node.gid,
    user = not ids.uid and node.user or nil,
    group = not ids.gid and node.group or nil,
  }
  actions[#actions + 1] = fs.link(merge(kept, ids, { path = args.path, target = target }))
  return node.type and change.update { target = args.path, run = actions } or paths.create(args.path, seen.at, actions)
end

---@param args table
---@param seen table
---@return Change?
local function hard(args, seen)
  local entry, ids = seen.at.entry, owner.ids(args, seen.owner)
  if entry.type and (args.target == nil or entry.inode == seen.original.inode) then
    return paths.adjust(args.path, entry, ids, seen)
  end
  local actions = paths.make_room(args.path, seen.at, "hard link to " .. args.target, args, ids)
  actions[#actions + 1] = fs.hard_link { path = args.path, target = args.target }
  actions[#actions + 1] = next(ids) and fs.attributes(merge(ids, { path = args.path })) or nil
  return paths.create(args.path, seen.at, actions)
end

return operation {
  summary = "Keep a symbolic or hard link present or absent.",
  details = "A symbolic link is repointed in one step, so there is no moment without it. Its target need not exist.",
  example = [[files.link { path = "/srv/current", target = "/srv/releases/42" }]],
  subject = "path",
  independent = true,
  args = paths.args {
    path = { "path", required = true, doc = "The link." },
    target = { "path", doc = "What it points to. A leading `~` becomes the acting user's home." },
    present = { "boolean", default = true, doc = "false removes the link." },
    symbolic = { "boolean", default = true, doc = "false makes a hard link." },
    dangling = { "boolean", default = true, doc = "false makes a `target` that does not exist an error." },
    force_full = { "boolean", default = true, doc = "With false, `force` replaces no folder but an empty one." },
    parents_mode = paths.parents_mode,
    mode = false,
  },
  prepare = function(args)
    if args.present and not args.target then
      refuse("files.link needs `target`, unless `present = false`")
    end
  end,
  observe = function(args, seen)
    local is_folder = seen.at and seen.at.entry.type == "directory"
    return {
      at = { entry = fs.lookup(args.path) },
      original = args.present and not args.symbolic and fs.lookup(args.target, { follow = true }),
      destination = args.present and not args.dangling and fs.lookup(destination_of(args), { follow = true }),
      folder = is_folder and args.force and not args.force_full and fs.lookup(args.path, { tree = true }),
      home = args.present and (args.target .. "/"):find("^~/") and fs.lookup("~"),
      owner = args.present and owner.observe(args),
      holders = owner.observe_holders(seen.owner, seen.at and seen.at.entry),
    }
  end,
  exists = function(args, seen)
    return seen.at.entry.type == (args.symbolic and "link" or "file")
  end,
  results = { stat = paths.results.stat },
  owns = function(args, seen)
    if args.present and args.symbolic then
      return resources.path(seen.at.entry, { type = "link", target = target_of(args, seen) })
    end
    return args.present and resources.path(seen.at.entry, { type = "file", inode = seen.original.inode })
  end,
  plan = function(args, seen)
    if not args.present then
      return paths.remove(args.path, seen.at.entry, args.symbolic and "link" or "file", args)
    elseif seen.destination and args.target and not seen.destination.type then
      missing(("%s does not exist, so the link would lead nowhere"):format(destination_of(args)))
    elseif seen.folder and seen.folder.entries[1] then
      refuse(args.path .. " is a folder that is not empty, so it is not replaced")
    end
    return (args.symbolic and symbolic or hard)(args, seen)
  end,
}
