-- The next new user often gets the id of the one that was just removed, and with it that one's home and mail.
-- So those go to an id that nobody has or is given. A new user of the same home takes them over from there.
local accounts = require "deploy.accounts.changes"
local home = require "deploy.accounts.home"
local paths = require "deploy.files.paths"

local leftovers = {}

-- Above what useradd and systemd hand out, and within the ids of a container.
local FIRST_SPARE_ID, LAST_SPARE_ID = 65520, 65527
local SPOOLS = { "/var/mail", "/var/spool/mail", "/var/spool/cron/atjobs", "/var/spool/at" }
-- The user may still have an account on the other hosts that mount these.
local SHARED_DISK = "^(?:nfs|cifs|smb|ceph|fuse|gfs|ocfs|lustre|gpfs|afs|9p|virtiofs|autofs)"

local RETIRE = [[uid=$1 gid=$2 spare=$3
shift 3
for folder; do
  find "$folder" -xdev -user "$uid" -exec chown -h "$spare" {} + || exit
  [ -z "$gid" ] || find "$folder" -xdev -group "$gid" -exec chown -h ":$spare" {} + || exit
done]]

--- The facts for `leftovers.retire`, which also needs `users`.
---@param user table Its record.
---@return table
function leftovers.observe(user)
  local observed = { spools = {}, holders = {}, mounts = facts.server.mounts() }
  for _, spool in ipairs(SPOOLS) do
    observed.spools[spool] = fs.lookup(spool, { follow = true })
  end
  observed.home = home.is_folder(user.home or "") and fs.lookup(user.home, { follow = true }) or nil
  for id = FIRST_SPARE_ID, LAST_SPARE_ID do
    observed.holders["user " .. id], observed.holders["group " .. id] = facts.server.user(id), facts.server.group(id)
  end
  return observed
end

---@param user table
---@param users table<string, table>
---@param id "uid"|"gid"
---@return boolean
local function shares(user, users, id)
  for name, other in pairs(users) do
    if name ~= user.name and other[id] == user[id] then
      return true
    end
  end
  return false
end

---@param user table
---@param seen table
---@return boolean
function leftovers.shares_uid(user, seen)
  return shares(user, seen.users, "uid")
end

---@param node Node?
---@param mounts table
---@return boolean
local function is_local_folder(node, mounts)
  if not node or node.type ~= "directory" then
    return false
  end
  local nearest = ""
  for point in pairs(mounts) do
    local is_above = paths.join(node.path, ""):find(paths.join(point, ""), 1, true) == 1
    nearest = is_above and #point > #nearest and point or nearest
  end
  return not (mounts[nearest] and regex.test(SHARED_DISK, mounts[nearest].type))
end

---@param seen table
---@return integer
local function spare_id(seen)
  for id = FIRST_SPARE_ID, LAST_SPARE_ID do
    if not seen.holders["user " .. id] and not seen.holders["group " .. id] then
      return id
    end
  end
  local why = "the ids %d to %d are all taken, so none can keep the user's files; remove it with `present = false`"
  return refuse(why:format(FIRST_SPARE_ID, LAST_SPARE_ID))
end

--- Adds to a user's removal that its files lose its id, and that of a group which is its alone.
---@param fields Change
---@param user table
---@param namesake table? Its primary group, if that has its name.
---@param seen table
function leftovers.retire(fields, user, namesake, seen)
  local folders = {}
  if leftovers.shares_uid(user, seen) then
    return
  end
  for _, spool in ipairs(SPOOLS) do
    local node = seen.spools[spool]
    folders[#folders + 1] = is_local_folder(node, seen.mounts) and node.path or nil
  end
  local spare, has_home = spare_id(seen), is_local_folder(seen.home, seen.mounts)
  if has_home then
    folders[#folders + 1], fields.stale = seen.home.path, { fs.lookup(seen.home.path) }
    fields.reason = ("its files in %s go to the id %d, which nobody has"):format(seen.home.path, spare)
  end
  local is_alone = namesake and not accounts.toggle(namesake.members, user.name, false)[1]
  local gid = is_alone and not shares(user, seen.users, "gid") and user.gid or ""
  local command = sh(RETIRE, user.uid, gid, spare, table.unpack(folders))
  command.label = ("give the files of %s to the id %d"):format(user.name, spare)
  -- A guard could not give a home back without a copy of it.
  command.writes = not has_home and folders or nil
  table.insert(fields.run --[[@as table]], command)
end

return leftovers
