-- Removes a home with its user, if it is beyond doubt that user's alone.
local home = require "deploy.accounts.home"
local paths = require "deploy.files.paths"

local removal = {}

--- Where a user that is gone already had its home.
---@param args table
---@param seen table
---@return string
local function former(args, seen)
  return args.home or seen.tools.home_base .. "/" .. args.user
end

---@param args table
---@param seen table
---@return table
function removal.observe(args, seen)
  local path = seen.user and seen.user.home or former(args, seen)
  return {
    home = home.is_folder(path) and fs.lookup(path),
    former = fs.lookup(former(args, seen)),
    home_user = not seen.user and seen.home and seen.home.type and not is_unknown(seen.home.uid) and facts.server.user(
      seen.home.uid
    ) or nil,
    mail = args.remove_home == "with_user" and fs.lookup("/var/mail/" .. args.user),
    users = facts.server.users(),
    mounts = facts.server.mounts(),
    login = facts.server.login_user(),
  }
end

---@param path string
---@param folder string
---@return boolean
local function is_within(path, folder)
  return paths.join(path, ""):find(paths.join(folder, ""), 1, true) == 1
end

--- Why the folder is more than this user's home.
---@param args table
---@param seen table
---@param path string As the account has it, which may be through a link.
---@return string?
local function obstacle(args, seen, path)
  local node = seen.home
  if node.type ~= "directory" then
    return "is a " .. node.type
  elseif seen.user and node.uid ~= seen.user.uid then
    return "belongs to " .. (node.user or tostring(node.uid))
  end
  for name, other in pairs(seen.users) do
    if name ~= args.user and other.home and (is_within(other.home, path) or is_within(other.home, node.path)) then
      return "holds the home of " .. name
    elseif name ~= args.user and other.uid == node.uid then
      return ("belongs to %s too, who has the same id"):format(name)
    end
  end
  for point in pairs(seen.mounts) do
    if is_within(point, node.path) then
      return "has a file system mounted at " .. point
    end
  end
end

--- What `userdel -r` takes with a user: its mail, and its home if that is its alone.
---@param args table
---@param seen table
---@return Change?
local function with_user(args, seen)
  local node, mail, run, targets = seen.home, seen.mail, {}, {}
  targets[1] = node and node.type and not obstacle(args, seen, seen.user.home) and node.path or nil
  targets[#targets + 1] = mail.type == "file" and mail.uid == seen.user.uid and mail.path or nil
  for index, path in ipairs(targets) do
    run[index] = fs.remove { path = path }
  end
  return run[1] and change.delete { target = table.concat(targets, ", "), run = run }
end

--- The change, which follows the user's own removal: that fails for a user who is still at work.
---@param args table
---@param seen table
---@return Change?
---@return string? why_not
function removal.plan(args, seen)
  local user, node = seen.user, seen.home
  local path = user and user.home or former(args, seen)
  local is_elsewhere = user and not (node and node.path == seen.former.path)
  if user and seen.login == args.user then
    refuse(("this run logs in as %s, so its home is not removed; log in as another user"):format(args.user))
  elseif args.remove_home == "with_user" then
    return user and with_user(args, seen) or nil
  elseif is_elsewhere and args.home then
    refuse(("the home of %s is %s, and not %s; correct `home`"):format(args.user, path, args.home))
  elseif is_elsewhere and seen.former.type then
    -- The next run, which finds no user, would take that folder for the home.
    local why = "the home of %s is %s, but there is %s too; say which is meant with `home = %q`"
    refuse(why:format(args.user, path, seen.former.path, path))
  elseif not (node and node.type) then
    return nil
  elseif not user and seen.home_user ~= false then
    return nil, ("it does not exist, and %s stays, since it belongs to %s"):format(path, node.user or "another user")
  end
  local why = obstacle(args, seen, path)
  if why then
    refuse(("the home %s %s, so it is not removed; see to that, or leave `remove_home` out"):format(path, why))
  end
  return change.delete { target = path, run = fs.remove { path = node.path } }
end

return removal
