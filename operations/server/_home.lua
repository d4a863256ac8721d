-- A user's home folder: which one to manage, and the change that makes it the user's.
local owner = require "operations.files._owner"
local place = require "operations.files._place"

local home = {}

--- These stand for "no home".
local PLACEHOLDERS = { ["/"] = true, ["/nonexistent"] = true, ["/dev/null"] = true, ["/var/empty"] = true }

--- The folder to manage, if any. System users often have homes such as /bin, which are not theirs.
---@param args table
---@param user table|false As it stands.
---@param tools table
---@return string?
function home.path(args, user, tools)
  local usual = tools.home_base .. "/" .. args.user
  local path = args.home or user and user.home or usual
  local is_own = args.home or path == usual
  local is_wanted = args.ensure_home or (args.create_home and not user)
  return is_wanted and is_own and not PLACEHOLDERS[path] and path or nil
end

--- What copying the skeleton leaves in a new home.
---@param path string
---@param ids table
---@param seen table
---@return table[]
function home.from_skeleton(path, ids, seen)
  local leaves = place.make_room(path, { target = seen.home, entry = seen.home }, "directory", {})
  leaves[#leaves + 1] = fs.directory(merge(ids, { path = path, mode = seen.tools.home_mode }))
  for _, entry in ipairs(seen.skeleton.entries or {}) do
    local make = ({ directory = fs.directory, file = fs.write, link = fs.link })[entry.type]
    local copy = { path = path .. "/" .. entry.path, mode = entry.mode, content = entry.content, target = entry.target }
    leaves[#leaves + 1] = make and make(merge(ids, copy))
  end
  return leaves
end

--- The change that makes the folder exist and belong to the user, if it does not.
---@param path string
---@param ids table `uid`, `gid`, `user` and `group`.
---@param seen table
---@return Change?
function home.ensure(path, ids, seen)
  local node = seen.home
  if node.type and node.type ~= "directory" then
    refuse(("the home %s is a %s, not a directory"):format(path, node.type))
  end
  local differs, maybe = true, nil
  if node.type then
    differs, maybe = owner.compare(ids, node, seen.holders)
  end
  if not differs then
    return nil
  end
  local run = place.make_room(path, { target = node, entry = node }, "directory", {})
  local action = merge(ids, { path = path, follow = true })
  run[#run + 1] = fs.directory(action)
  -- A file action cannot know ids that the commands before it are yet to pick.
  if is_unknown(ids.uid) or is_unknown(ids.gid) then
    run[#run + 1] = { "chown", "-h", "--", ids.user .. ":", node.path }
  end
  return (node.type and change.update or change.create) { target = path, run = run, maybe = maybe, stale = {} }
end

return home
