-- A file that a program makes on the host, in a private folder beside its path, and that is then renamed in.
local owner = require "deploy.files.owner"
local paths = require "deploy.files.paths"
local placing = require "deploy.files.placing"
local resources = require "deploy.files.resources"

local generated = {}

local CONFLICT = 75

local BEFORE = [[
path=$1 owner=$2 mode=$3 is_new=$4
shift 4
umask 077
cd "$work" || exit
]]
-- What has appeared at the path meanwhile may be a key, so the operation must look at it first.
local AFTER = ([[ || exit 1
[ -z "$is_new" ] || [ ! -e "$path" ] || { printf '%%s\n' "$path"; exit %d; }
put_file "$work/new" "$path" "$owner" "$mode"]]):format(CONFLICT)

--- Refuses a path at which something else than a file stands.
---@param path string
---@param node Node
function generated.check_type(path, node)
  if node.type and node.type ~= "file" then
    refuse(("%s is a %s; name the file itself"):format(path, node.type))
  end
end

--- The fields of a change that leaves at `path` what `command` writes to the file `new`.
---@param path string
---@param at table `seen.at`
---@param args table `user`, `group`, `mode` and `create_remote_dir`.
---@param seen table
---@param command Command Its shell text must not end with a newline.
---@return Change
function generated.change(path, at, args, seen, command)
  local node = at.target
  paths.check_links(node)
  if not args.create_remote_dir and not node.type and (node.missing_parents or {})[1] then
    missing(node.missing_parents[1] .. " does not exist, and `create_remote_dir` is false")
  end
  local run = paths.make_room(path, at, "file", args, owner.ids(args, seen.owner))
  local file = merge({ path = node.path, uid = node.uid, gid = node.gid }, owner.wanted(args, seen.owner, node, false))
  file.mode = file.mode or node.mode or tonumber("666", 8) & ~node.umask
  local mode = ("%03o"):format(file.mode)
  local whole = sh(
    placing.FUNCTIONS .. BEFORE .. command.script .. AFTER,
    node.path,
    paths.chown_word(file),
    mode,
    node.type and "" or "yes",
    table.unpack(command)
  )
  whole.label, whole.stdin, whole.conflict_code = command.label, command.stdin, CONFLICT
  whole.writes, whole.undo, whole.work = { node.path }, true, { work = node.path:match("^.*/") }
  run[#run + 1] = whole
  return {
    target = path,
    after = { user = file.user, group = file.group, mode = mode ~= ("%03o"):format(node.mode or 0) and mode or nil },
    run = run,
    leaves = fs.write(file),
    stale = {},
  }
end

--- The change that gives the file its owner and mode, and leaves the fact about its content as it is.
---@param path string
---@param args table
---@param seen table
---@param fact Fact
---@param value table
---@return Change?
function generated.adjust(path, args, seen, fact, value)
  local node = seen.at.target
  local adjusted = paths.adjust(path, node, owner.wanted(args, seen.owner, node, false), seen)
  if adjusted then
    adjusted.expect = { [fact] = value }
  end
  return adjusted
end

--- For `owns`: a file that is reported and never removed, after the folders that it needs.
---@param node Node
---@param label string
---@return Resource[]
function generated.data(node, label)
  local list = resources.folders(node)
  list[#list + 1] = { kind = "data", id = node.path, label = label, exists = node.type }
  return list
end

return generated
