-- What a new file in a user's `.ssh` needs first.
local owner = require "deploy.files.owner"

local folder = {}

--- The arguments with the user's primary group, for a new file that is given no other.
---@param args table
---@param node Node?
---@param user table|false|nil
---@return table
function folder.with_group(args, node, user)
  return user and node and not node.type and not args.group and merge(args, { group = user.gid }) or args
end

--- Makes the folder of `path`, if that is a missing `.ssh`, as private as ssh makes it.
folder.operation = operation {
  observe = function(args)
    return { file = fs.lookup(args.path, { follow = true }), owner = owner.observe(args) }
  end,
  plan = function(args, seen)
    local parents = not seen.file.type and args.create_remote_dir ~= false and seen.file.missing_parents or {}
    if #parents == 1 and parents[1]:find("/%.ssh$") then
      local wanted = merge(owner.ids(args, seen.owner), { path = parents[1], mode = "700" })
      return change.create { target = parents[1], run = fs.directory(wanted) }
    end
  end,
}

return folder
