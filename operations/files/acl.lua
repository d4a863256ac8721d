local acl = require "operations.files._acl"
local owner = require "deploy.files.owner"

--- The entry that the arguments name, if its user or group exists.
---@param args table
---@param seen table
---@return table?
local function slot_of(args, seen)
  if seen.owner[args.kind] ~= false or args.present then
    local ids = owner.ids(args, seen.owner)
    return { kind = args.kind, id = ids.uid or ids.gid, default = args.default }
  end
end

---@param args table
---@param seen table
---@param slot table
---@return Change?
local function plan_entry(args, seen, slot)
  local node, old = seen.node, acl.find(seen.acl.entries, slot)
  local maybe = not old and acl.doubt(seen.acl, seen.doubts, slot) or nil
  -- With an ACL, the mode's group bits are its mask. setfacl's own new mask could widen other entries further.
  local mask = args.default and seen.acl.default_mask and acl.bits(seen.acl.default_mask) or node.mode >> 3 & 7
  local bits = args.present and acl.bits(args.permissions, node) or 0
  local new = merge(slot, { permissions = args.present and acl.text(bits) or nil })
  if (old and old.permissions) == new.permissions and mask | bits == mask and not maybe then
    return nil
  end
  local prefix, new_mask = args.default and "default:" or "", acl.text(mask | bits)
  local name = ("%s%s:%s"):format(prefix, args.kind, is_unknown(slot.id) and "?" or slot.id)
  local entries = args.present and ("%s:%s,%smask::%s"):format(name, new.permissions, prefix, new_mask) or name
  local widens = mask | bits ~= mask
  return change[not args.present and "delete" or old and "update" or "create"] {
    target = ("ACL entry %s%s:%s of %s"):format(prefix, args.kind, args[args.kind], args.path),
    before = { permissions = old and old.permissions, mask = widens and acl.text(mask) or nil },
    after = { permissions = new.permissions, mask = widens and new_mask or nil },
    maybe = maybe,
    run = {
      { "setfacl", "-n", args.present and "-m" or "-x", entries, "--", node.path },
      fs.attributes { path = args.path, mode = node.mode | (args.default and 0 or bits << 3) },
    },
    expect = acl.expect(node.inode, new, args.default and new_mask or nil),
    stale = {},
  }
end

return operation {
  summary = "Keep one user's or group's entry in a path's ACL, or out of it, and leave the other entries.",
  details = "The mask, which the mode shows as its group bits, is widened by as much as the entry needs, and never "
    .. "narrowed; so a `mode` for the same path must allow that much. Entries go by id: a user that was made again "
    .. "with another gets a new entry, and the old number's stays until it is named with `present = false`.",
  example = [[files.acl { path = "/var/log", user = "nobody", permissions = "rx" }]],
  subject = "path",
  args = {
    path = { "path", required = true, doc = "The file or folder. A symbolic link is followed." },
    user = { "string|integer", doc = "Whose entry it is, by name or id." },
    group = { "string|integer", doc = "In place of `user`." },
    permissions = { "string", doc = 'Such as "rw", "r-x" or "rX".' },
    present = { "boolean", default = true, doc = "false removes the entry." },
    default = { "boolean", default = false, doc = "The entry that new files in this folder inherit." },
  },
  prepare = function(args)
    if (args.user == nil) == (args.group == nil) then
      refuse("files.acl needs either `user` or `group`")
    elseif args.present and not regex.test([[^([-rwxX]+|[0-7])$]], args.permissions or "") then
      refuse('files.acl needs `permissions` such as "rw", "r-x" or "---", unless `present = false`')
    end
    args.kind = args.user and "user" or "group"
  end,
  observe = function(args, seen)
    local observed = { node = fs.lookup(args.path, { follow = true }), owner = owner.observe(args) }
    local slot = seen.node and seen.node.type and slot_of(args, seen)
    observed.acl = slot and facts.files.acl(seen.node.path)
    observed.doubts = slot and seen.acl and acl.observe_doubts(seen.node, seen.acl.entries, slot)
    return observed
  end,
  exists = function(args, seen)
    return seen.acl and acl.find(seen.acl.entries, assert(slot_of(args, seen)))
  end,
  plan = function(args, seen)
    local slot = slot_of(args, seen)
    if not seen.node.type then
      return args.present and missing(args.path .. " does not exist") or nil, "it does not exist"
    elseif args.default and seen.node.type ~= "directory" then
      refuse(("%s is a %s; only a directory has default entries"):format(args.path, seen.node.type))
    elseif not slot then
      return nil, ("the %s %s does not exist"):format(args.kind, args[args.kind])
    end
    return (args.permissions or not args.present) and plan_entry(args, seen, assert(slot)) or nil
  end,
}
