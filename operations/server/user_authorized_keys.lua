local accounts = require "operations.server._accounts"
local keys = require "operations.server._keys"
local owner = require "deploy.files.owner"
local paths = require "deploy.files.paths"

local FOLDER_MODE, SHARED_FOLDER_MODE, FILE_MODE = tonumber("700", 8), tonumber("755", 8), tonumber("600", 8)

---@param args table
---@param user table
---@return string folder
---@return string file
local function key_paths(args, user)
  local folder = (args.authorized_key_directory or user.home:gsub("/+$", "") .. "/.ssh")
  return folder, folder .. "/" .. args.authorized_key_filename
end

--- The changes that make the folder, or keep it private. One outside the home may be shared, so it is left.
---@param args table
---@param seen table
---@param ids table
---@return Change?
local function keep_folder(args, seen, ids)
  local path, node = key_paths(args, seen.user), seen.folder
  local is_private = not args.authorized_key_directory
    or seen.user.home ~= "/" and path:find(paths.join(seen.user.home, ""), 1, true) == 1
  -- sshd reads the file as the user, who must be able to enter a shared folder.
  local wanted = is_private and merge(ids, { mode = FOLDER_MODE }) or { mode = SHARED_FOLDER_MODE }
  if node.type and node.type ~= "directory" then
    refuse(("%s is a %s, not a directory"):format(path, node.type))
  elseif node.type then
    return is_private and paths.adjust(path, node, wanted, seen) or nil
  elseif node.missing_parents[1] then
    missing(("%s does not exist, so %s cannot be made"):format(node.missing_parents[#node.missing_parents], path))
  end
  return change.create { target = path, run = fs.directory(merge(wanted, { path = path, follow = true })) }
end

return operation {
  summary = "Keep public keys in a user's `authorized_keys`, or out of it, and leave the other lines.",
  details = "A key that is there with another comment counts as present; with other options, its line is replaced. "
    .. "The file gets mode 600 and its folder 700, both owned by the user. "
    .. "A folder outside the home is left as it is, or made for all users to enter. "
    .. "No account is ever unlocked. Where sshd has no PAM and would refuse the keys of one that never had a "
    .. "password, that is an error.",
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
    allow_locked = { "boolean", doc = "Keep the keys even if sshd would refuse them for that reason." },
    authorized_key_directory = { "path", doc = "The folder; by default `.ssh` in the user's home." },
    authorized_key_filename = { "string", default = "authorized_keys", doc = "The file's name in that folder." },
  },
  prepare = function(args)
    accounts.check_name("user", args.user)
    if args.delete_keys and not args.present then
      refuse("`delete_keys` keeps only `public_keys`, so it cannot go with `present = false`")
    elseif not args.authorized_key_filename:find("^[^/]+$") then
      refuse("`authorized_key_filename` is a name; give its folder as `authorized_key_directory`")
    end
    args.keys = keys.read(args.public_keys)
  end,
  observe = function(args, seen)
    local observed = { user = facts.server.user(args.user), owner = owner.observe { group = args.group } }
    observed.barred = args.present and #args.keys > 0 and not args.allow_locked and facts.server.keys_barred(args.user)
    if seen.user then
      local folder, file = key_paths(args, seen.user)
      observed.folder, observed.at = fs.lookup(folder, { follow = true }), paths.look(file, "content")
      observed.holders = owner.observe_holders({ user = seen.user, group = seen.owner.group or seen.user }, seen.folder)
    end
    return observed
  end,
  plan = function(args, seen)
    if not seen.user then
      local why = ("the user %s does not exist"):format(args.user)
      return args.present and missing(why) or nil, why
    elseif seen.barred then
      local remedy = ('server.user { user = %q, password = "*" }'):format(args.user)
      refuse(
        ("%s is locked, and sshd has no PAM, so it would refuse the keys; %s allows keys only"):format(
          args.user,
          remedy
        )
      )
    end
    local node, path = seen.at.target, select(2, key_paths(args, seen.user))
    if node.type and node.type ~= "file" then
      refuse(("%s is a %s, not a file"):format(path, node.type))
    end
    local old = node.content or ""
    local text = args.present and keys.add(old, args.keys, args.delete_keys) or keys.remove(old, args.keys)
    if text == old and not (args.present and node.type) then
      return nil, args.present and "it has no keys" or "the keys are not there"
    elseif not args.present then
      return change.update { target = path, run = fs.write { path = path, content = text } }
    end
    local ids = merge(
      { user = args.user, uid = seen.user.uid, gid = seen.user.gid },
      owner.ids({ group = args.group }, seen.owner)
    )
    local changes, wanted = { keep_folder(args, seen, ids) }, merge(ids, { mode = FILE_MODE })
    local write = fs.write(merge(wanted, { path = path, content = text }))
    local loses_keys = args.delete_keys and keys.add(old, args.keys, false) ~= old
    local advice = loses_keys and "with `delete_keys`, give all the keys in one call" or nil
    changes[#changes + 1] = text ~= old
        and (node.type and change.update or change.create) { target = path, run = write, if_undone = advice }
      or paths.adjust(path, node, wanted, seen)
    return changes
  end,
}
