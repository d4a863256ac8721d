local access = require "operations.server._key_access"
local accounts = require "deploy.accounts.changes"
local keys = require "operations.server._keys"
local owner = require "deploy.files.owner"
local paths = require "deploy.files.paths"

local FOLDER_MODE, FILE_MODE = tonumber("700", 8), tonumber("600", 8)
-- sshd reads the file as the user, and refuses one that others can write.
local SHARED_FOLDER_MODE, SHARED_FILE_MODE = tonumber("755", 8), tonumber("644", 8)
local GROUP_READS, OTHERS_READ, OTHERS_WRITE = tonumber("040", 8), tonumber("004", 8), tonumber("022", 8)

---@param args table
---@return boolean
local function names_a_file(args)
  return args.authorized_key_directory ~= nil or args.authorized_key_filename ~= keys.USUAL_NAME
end

---@param args table
---@param user table
---@return boolean
local function is_in_home(args, user)
  local folder = args.authorized_key_directory
  return not folder or user.home ~= "/" and folder:find(paths.join(user.home, ""), 1, true) == 1
end

--- Whether the folder is the user's. Elsewhere, a site keeps the keys out of its users' hands.
---@param args table
---@param seen table
---@return boolean
local function is_private(args, seen)
  return is_in_home(args, seen.user) and (seen.home.uid ~= 0 or seen.user.uid == 0 or seen.folder.uid == seen.user.uid)
end

--- The change that makes the folder, or keeps it private.
---@param args table
---@param seen table
---@param ids table
---@return Change?
local function keep_folder(args, seen, ids)
  local path, node = keys.paths(args, seen.user), seen.folder
  local wanted = is_private(args, seen) and merge(ids, { mode = FOLDER_MODE }) or { mode = SHARED_FOLDER_MODE }
  if node.type and node.type ~= "directory" then
    refuse(("%s is a %s, not a directory"):format(path, node.type))
  elseif node.type then
    return is_private(args, seen) and paths.adjust(path, node, wanted, seen) or nil
  elseif node.missing_parents[1] then
    missing(("%s does not exist, so %s cannot be made"):format(node.missing_parents[#node.missing_parents], path))
  end
  return change.create { target = path, run = fs.directory(merge(wanted, { path = path, follow = true })) }
end

--- The owner and mode that the file needs. One that is not the user's changes only as far as sshd demands.
---@param args table
---@param seen table
---@param ids table
---@return table
local function file_attributes(args, seen, ids)
  local node, uid = seen.at.target, seen.user.uid
  if is_private(args, seen) or node.uid == uid or not node.type and seen.folder.uid == uid then
    return merge(ids, { mode = FILE_MODE })
  end
  local wanted = owner.ids({ group = args.group }, seen.owner)
  wanted.uid, wanted.mode = 0, (node.mode or SHARED_FILE_MODE) & ~OTHERS_WRITE
  local gid = wanted.gid or node.gid
  local is_member = gid == seen.user.gid or seen.group and accounts.holds(seen.group.members, args.user)
  wanted.mode = wanted.mode | (is_member and GROUP_READS or OTHERS_READ)
  return wanted
end

---@param args table
---@param seen table
---@return table
local function observe(args, seen)
  local observed = { user = facts.server.user(args.user), owner = owner.observe { group = args.group } }
  local lets_in = args.present and #args.keys > 0
  observed.barred = lets_in and not args.allow_locked and facts.server.keys_barred(args.user)
  observed.sshd = #args.keys > 0 and facts.server.sshd_config(args.user)
  local user = seen.user
  if not user then
    return observed
  end
  local folder, file = keys.paths(args, user)
  observed.folder, observed.at = fs.lookup(folder, { follow = true }), paths.look(file, "content")
  observed.holders = owner.observe_holders({ user = user, group = seen.owner.group or user }, seen.folder)
  observed.home = is_in_home(args, user) and fs.lookup(user.home ~= "" and user.home or "/", { follow = true })
  observed.shell = lets_in and (user.shell or ""):find("^/") and fs.lookup(user.shell, { follow = true })
  local node = seen.at and seen.at.target
  if lets_in and node and node.uid == 0 and node.mode & (GROUP_READS | OTHERS_READ) == GROUP_READS then
    observed.group = not is_unknown(node.gid) and facts.server.group(node.gid)
  end
  observed.others = {}
  for _, other in ipairs(not args.present and not names_a_file(args) and access.files(seen) or {}) do
    observed.others[other.path] = fs.lookup(other.path, { follow = true, detail = "content" })
  end
  return observed
end

---@param args table
---@param seen table
---@param path string
---@return Change[]
local function add(args, seen, path)
  if #args.keys > 0 and not names_a_file(args) then
    access.check_is_read(path, seen)
  end
  if #args.keys > 0 and not args.allow_locked then
    access.check_login(seen, is_private(args, seen) and seen.home or seen.folder)
  end
  local node = seen.at.target
  local old = node.content or ""
  local text = keys.add(old, args.keys, args.delete_keys)
  if text == old and not node.type then
    return {}
  end
  local ids = { user = args.user, uid = seen.user.uid, gid = seen.user.gid }
  ids = merge(ids, owner.ids({ group = args.group }, seen.owner))
  local changes, wanted = { keep_folder(args, seen, ids) }, file_attributes(args, seen, ids)
  local write = fs.write(merge(wanted, { path = path, content = text }))
  local lacks_keys = keys.add(old, args.keys, false) ~= old
  local advice = lacks_keys and "give all the keys in one call, each of them once" or nil
  changes[#changes + 1] = text ~= old
      and (node.type and change.update or change.create) { target = path, run = write, if_undone = advice }
    or paths.adjust(path, node, wanted, seen)
  return changes
end

---@param args table
---@param seen table
---@param path string
---@return Change[]
local function remove(args, seen, path)
  local changes, met = {}, {}
  for _, file in ipairs { { path = path }, table.unpack(access.files(seen)) } do
    local node = file.path == path and seen.at.target or seen.others[file.path]
    local text = node and node.content and not met[node.path] and keys.remove(node.content, args.keys)
    if text and text ~= node.content then
      if file.is_shared then
        local why = "%s has the key too, and sshd reads it for all users; to remove it there, name that file first "
          .. "with `authorized_key_directory` and `authorized_key_filename`"
        refuse(why:format(file.path))
      end
      met[node.path] = true
      changes[#changes + 1] = change.update { target = file.path, run = fs.write { path = file.path, content = text } }
    end
  end
  return changes
end

return operation {
  summary = "Keep public keys in a user's `authorized_keys`, or out of it, and leave the other lines.",
  details = "A key that is there with another comment counts as present; with other options, its line is replaced. "
    .. "The file gets mode 600 and its folder 700, both owned by the user. "
    .. "Outside the home, or in a home that is root's, they are root's, unless they are the user's already. "
    .. "Unless a file is named, `present = false` also covers the user's other files that sshd reads. "
    .. "It is an error if sshd would not take the keys: a key is damaged, sshd reads only other files, others can "
    .. "write to the home, the shell is missing, or sshd has no PAM and the account never had a password. "
    .. "No account is ever unlocked.",
  example = [[server.user_authorized_keys {
  user = "root",
  public_keys = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIDkYp1zrM0VxIYzNqs6BpXCWVPSlM2RBxdfXsMbhLJq9 ci",
}]],
  subject = "user",
  args = {
    user = { "string", required = true, doc = "Whose keys they are." },
    public_keys = { "list", required = true, doc = "Lines of `authorized_keys`, or files of them on the controller." },
    present = { "boolean", default = true, doc = "false removes these keys." },
    delete_keys = { "boolean", default = false, doc = "Remove every other line." },
    group = { "string|integer", doc = "The group of the file and its folder; by default the user's primary one." },
    allow_locked = { "boolean", doc = "Keep the keys even if sshd would turn the account away." },
    authorized_key_directory = { "path", doc = "The folder; by default `.ssh` in the user's home." },
    authorized_key_filename = { "string", default = keys.USUAL_NAME, doc = "The file's name in that folder." },
  },
  prepare = function(args)
    accounts.check_name("user", args.user)
    if args.delete_keys and not args.present then
      refuse("`delete_keys` keeps only `public_keys`, so it cannot go with `present = false`")
    elseif not args.authorized_key_filename:find("^[^/]+$") then
      refuse("`authorized_key_filename` is a name; give its folder as `authorized_key_directory`")
    end
    args.keys = keys.read(args)
  end,
  observe = observe,
  read_ahead = keys.likely_facts,
  owns = function(args, seen)
    return args.present and seen.user and keys.resources(args.keys, seen.at.target)
  end,
  plan = function(args, seen)
    if not seen.user then
      local why = ("the user %s does not exist"):format(args.user)
      return args.present and missing(why) or nil, why
    end
    local node, path = seen.at.target, select(2, keys.paths(args, seen.user))
    if node.type and node.type ~= "file" then
      refuse(("%s is a %s, not a file"):format(path, node.type))
    end
    local changes = (args.present and add or remove)(args, seen, path)
    local reason = not args.present and "the keys are not there" or not node.type and "it has no keys" or nil
    return changes[1] and changes or nil, reason
  end,
}
