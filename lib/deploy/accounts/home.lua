-- A user's home folder: which one to manage, and the change that makes it the user's.
local owner = require "deploy.files.owner"
local paths = require "deploy.files.paths"
local sshd_path = require "deploy.accounts.sshd_path"

local home = {}

--- These stand for "no home", or are the whole system's.
local PLACEHOLDERS = { ["/"] = true }
for path in
  ([[/nonexistent /dev/null /var/empty /bin /sbin /usr /usr/bin /usr/sbin /dev /etc /home /opt /proc /run /srv /tmp
/var /var/lib /var/run /var/tmp]]):gmatch("%S+")
do
  PLACEHOLDERS[path], PLACEHOLDERS[path .. "/"] = true, true
end

local MOST_FORESEEN = 5000
local SETUID, SETGID, GROUP_RUNS = tonumber("4000", 8), tonumber("2000", 8), tonumber("10", 8)

--- Whether two different values may yet turn out to be one id.
---@param one any
---@param other any
---@return boolean
local function could_match(one, other)
  return one ~= other and one ~= 0 and other ~= 0 and (is_unknown(one) or is_unknown(other))
end

--- Whether a home's path can be that of a user's own folder.
---@param path string
---@return boolean
function home.is_folder(path)
  return path:find("^/") ~= nil and not PLACEHOLDERS[path]
end

--- The folder whose files follow the user's ids.
---@param path string
---@return Fact?
function home.tree(path)
  return home.is_folder(path) and fs.lookup(path, { follow = true, tree = true }) or nil
end

--- The folder to manage, if any. System users often have homes such as /bin, which are not theirs.
---@param args table
---@param user table|false As it stands.
---@param tools table
---@return string?
function home.path(args, user, tools)
  local usual = tools.home_base .. "/" .. args.user
  local path = args.home or user and user.home or usual
  if args.ensure_home == "missing" then
    return path:find("^/") and path or nil
  end
  local is_own = args.home or path == usual
  local is_wanted = args.ensure_home ~= false or (args.create_home and not user)
  return is_wanted and is_own and not PLACEHOLDERS[path] and path or nil
end

--- What copying the skeleton leaves in a new home.
---@param path string
---@param ids table
---@param seen table
---@return table[]
function home.from_skeleton(path, ids, seen)
  local leaves = paths.make_room(path, { target = seen.home, entry = seen.home }, "directory", {})
  leaves[#leaves + 1] = fs.directory(merge(ids, { path = path, mode = seen.tools.home_mode }))
  for _, entry in ipairs(seen.skeleton.entries or {}) do
    local make = ({ directory = fs.directory, file = fs.write, link = fs.link })[entry.type]
    local copy = { path = path .. "/" .. entry.path, content = entry.content, target = entry.target }
    copy.mode = entry.type ~= "link" and entry.mode or nil
    leaves[#leaves + 1] = make and make(merge(ids, copy))
  end
  return leaves
end

--- What becomes of the user's files in its home when its ids change. Nil if the plan cannot tell.
---@param old table The user's record.
---@param new table
---@param tree Node The home, with its entries.
---@return table[]?
function home.handed_over(old, new, tree)
  local nodes, leaves = { tree }, {}
  for index, entry in ipairs(tree.entries or {}) do
    nodes[index + 1] = merge(entry, { path = tree.path .. "/" .. entry.path })
  end
  if #nodes > MOST_FORESEEN then
    return nil
  end
  for _, node in ipairs(tree.type and nodes or {}) do
    -- Whatever id a new user gets, the old one's files end with it. Only if the two differ does chown clear bits.
    local is_plain = is_unknown(new.uid) and node.mode & (SETUID | SETGID) == 0
    local may_stay = could_match(node.uid, new.uid) and not is_plain
    if could_match(node.uid, old.uid) or may_stay or could_match(node.gid, old.gid) then
      return nil
    end
    local uid = old.uid ~= new.uid and node.uid == old.uid and new.uid or nil
    local gid = old.gid ~= new.gid and node.gid == old.gid and new.gid or nil
    if (uid or gid) and (tree.uid == old.uid or tree.uid == new.uid) then
      -- chown clears setuid, and setgid on what the group may run.
      local cleared = node.type == "directory" and 0 or SETUID | (node.mode & GROUP_RUNS ~= 0 and SETGID or 0)
      local action = { path = node.path, follow = false, uid = uid, gid = gid, mode = node.mode & ~cleared }
      leaves[#leaves + 1] = fs.attributes(action)
    end
  end
  return leaves
end

-- As usermod does, it leaves a home that is not the user's, such as /bin.
-- The user may have got the old ids, and then chown would only clear setuid.
local HAND_OVER = [[uid=$(id -u "$1") && gid=$(id -g "$1") || exit
case $2 in /) exit 0 ;; esac
case $(stat -Lc %u "$2" 2>/dev/null) in "$3" | "$uid") ;; *) exit 0 ;; esac
[ "$3" = "$uid" ] || find "$2/" -xdev -user "$3" -exec chown -h "$uid" {} + || exit
[ "${4:-$gid}" = "$gid" ] || find "$2/" -xdev -group "$4" -exec chown -h ":$gid" {} +]]

--- The command that gives the files in a home that have the old ids those that the user has by then.
---@param user string
---@param path string
---@param old { uid: integer, gid: integer? } Without `gid`, the files keep their groups.
---@return Command
function home.hand_over(user, path, old)
  return sh(HAND_OVER, user, path, old.uid, old.gid or "")
end

--- Whether the home is there already, and belongs to an id that nobody has.
---@param seen table
---@return boolean
function home.is_orphaned(seen)
  return seen.home_user == false and seen.home.type == "directory"
end

--- The facts that tell whether a folder of another owner must stay so. Keep them under `seen.claims`.
---@param node Node?
---@param uid any The user's.
---@return table<string, Fact>?
function home.observe_claims(node, uid)
  if node and node.type and node.uid ~= uid then
    local key = is_unknown(node.uid) and node.user or not is_unknown(node.uid) and node.uid
    return {
      owner = key and facts.server.user(key) or nil,
      chroots = node.uid == 0 and facts.server.ssh_chroots() or nil,
    }
  end
end

--- Whether taking the folder from its owner would end somebody's logins: sshd wants each folder down to a chroot to
--- be root's, and a home to be its user's or root's.
---@param user table Its record.
---@param seen table
---@return boolean
function home.is_claimed(user, seen)
  local claims, folder = seen.claims or {}, paths.join(sshd_path("%h", user), "")
  for _, pattern in ipairs(claims.chroots or {}) do
    if pattern ~= "none" and paths.join(sshd_path(pattern, user), ""):find(folder, 1, true) == 1 then
      return true
    end
  end
  local other = claims.owner
  return other and other.name ~= user.name and paths.join(other.home, "") == folder or false
end

--- Extends the change that gives a new user an orphaned home to the files in it that have the same old ids.
---@param homing Change From `home.ensure`.
---@param ids table
---@param seen table
function home.take_over(homing, ids, seen)
  local node = seen.home
  local old = { uid = node.uid, gid = seen.home_group == false and node.gid or nil }
  table.insert(homing.run, 1, home.hand_over(ids.user, node.path, old))
  homing.reason = ("%s and its files belong to the id %d, which nobody has"):format(node.path, old.uid)
  homing.leaves = home.handed_over(old, { uid = ids.uid, gid = old.gid and ids.gid }, seen.tree)
  homing.stale = { not homing.leaves and fs.lookup(node.path) or nil }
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
  local run = paths.make_room(path, { target = node, entry = node }, "directory", {})
  local action = merge(ids, { path = path, follow = true, mode = not node.type and seen.tools.home_mode or nil })
  run[#run + 1] = fs.directory(action)
  -- A file action cannot know ids that the commands before it are yet to pick.
  if is_unknown(ids.uid) or is_unknown(ids.gid) then
    run[#run + 1] = sh([[chown -h "$(id -u "$1"):$(id -g "$1")" "$2"]], ids.user, node.path)
    -- The file action above it has the folder's owner kept.
    run[#run].writes = {}
  end
  return (node.type and change.update or change.create) { target = path, run = run, maybe = maybe, stale = {} }
end

return home
