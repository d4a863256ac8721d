local config = require "operations.server._config"
local fstab = require "operations.server._fstab"
local mounting = require "operations.server._mounting"
local remounting = require "operations.server._remounting"

--- What the call does not give stays as the old entry has it, but for a type that the device does not hold.
---@param args table
---@param seen table
---@param old FstabEntry?
---@return FstabEntry
local function new_entry(args, seen, old)
  local found = args.is_on_disk and seen.device and seen.device.type
  local is_same_kind = old and (fstab.has(old.options, "bind") or fstab.has(old.options, "rbind")) == args.bind
  local kept = old and (is_same_kind or not args.options[1]) and mounting.suits(old.type, found) and old.type
  return {
    device = args.device,
    path = args.path,
    type = args.fs_type or kept or args.bind and "none" or "auto",
    options = args.options[1] and args.options or old and old.options or { "defaults" },
    numbers = old and old.numbers,
  }
end

--- Checks an entry that no mount has tried, and gives the change that makes its mount point.
---@param args table
---@param seen table
---@param entry FstabEntry
---@return Change?
local function ready_for_a_boot(args, seen, entry)
  if not (fstab.has(entry.options, "nofail") or fstab.has(entry.options, "noauto")) then
    mounting.check_device(args, seen)
  end
  local run = mounting.make_point(args, seen)
  return run[1] and change.create { target = args.path, run = run }
end

return operation {
  summary = "Keep a file system mounted or unmounted, and in `/etc/fstab` if asked.",
  details = "A missing mount point is made. Another device or type at the path is a `replace`. Other flags (`ro`, "
    .. "`noexec`, `noatime` and the like) cause a remount, as do tmpfs's `size` and `nr_inodes`, ext4's `errors`, "
    .. "`commit` and `discard`, and proc's `hidepid`. What only a new mount can change is refused: ext4's `data`, "
    .. "xfs's quotas, and btrfs's `subvol`. Further options are not compared, since the kernel does not "
    .. "show them as they were given. On those file systems a remount tries them before they go into `/etc/fstab`.",
  example = [[server.mount { path = "/srv/cache", fs_type = "tmpfs", options = { "size=64m", "noexec" } }]],
  subject = "path",
  args = {
    path = { "path", required = true, doc = "The mount point." },
    mounted = { "boolean", default = true, doc = "false unmounts it." },
    device = { "string", doc = "What to mount, such as `/dev/vdb1` or `UUID=...`; by default what `/etc/fstab` says." },
    fs_type = { "string", doc = "The file system's type." },
    options = { "list", doc = 'Such as `{ "ro", "noexec" }`. `bind` makes a bind mount.' },
    persist = { "boolean", doc = "Whether `/etc/fstab` has it. Left as it is if not given." },
  },
  prepare = function(args)
    local joined = table.concat(args.options or {}, ",")
    args.options, args.path = joined == "" and {} or regex.split(",", joined), fstab.tidy(args.path)
    args.bind, args.device =
      regex.test("(^|,)r?bind(,|$)", joined), args.device or args.fs_type == "tmpfs" and "tmpfs" or nil
    -- These take any text as their source.
    local is_free = args.bind or regex.test([[^(fuse(\..*)?|mergerfs|tmpfs|overlay|9p|virtiofs)$]], args.fs_type or "")
    args.is_on_disk = not is_free and fstab.is_local(args.device)
    config.check_word("fs_type", args.fs_type)
    if args.fs_type == "swap" then
      refuse('swap is not mounted; write server.swap { device = "...", persist = true }')
    elseif not args.path:find("^/") or (args.device and not args.device:find("^[^-]")) then
      refuse("`path` must be absolute, and `device` cannot be empty or start with -")
    elseif args.persist and not args.device then
      refuse("`persist = true` needs `device`")
    elseif regex.test("(^|,)((pass(word)?2?|secret)=|user(name)?=[^,]*%)", joined) then
      refuse(
        "a password in `options` would show in the process list; put it in a file, "
          .. "and give `credentials=FILE` or `secretfile=FILE`"
      )
    end
  end,
  observe = function(args, seen)
    local mount = seen.mounts and seen.mounts[seen.point.path]
    local is_compared = mount and args.mounted and args.is_on_disk and mount.device ~= args.device
    return {
      mounts = facts.server.mounts(),
      point = fs.lookup(args.path, { follow = true }),
      device = (args.mounted or args.persist) and mounting.look_up(args),
      source = is_compared and fstab.is_local(mount.device) and facts.server.file_system(mount.device) or nil,
      details = args.mounted and remounting.observe(args),
      fstab = (args.persist ~= nil or not args.device) and config.look(fstab.PATH),
    }
  end,
  plan = function(args, seen)
    ---@param entry FstabEntry
    ---@return boolean
    local function is_own(entry)
      return entry.path == args.path or entry.path == seen.point.path
    end
    local near = fstab.near(args.path, seen.point.path)
    local old = seen.fstab and fstab.find(seen.fstab, is_own, near) or nil
    if args.mounted and not (args.device or seen.mounts[seen.point.path] or old) then
      missing(("%s is not in /etc/fstab, so it needs `device`"):format(args.path))
    end
    local new = args.persist and new_entry(args, seen, old) or nil
    -- Mounting comes first, so that an entry which does not work never breaks the next boot.
    local changes = mounting.plan(args, seen, old, new)
    local edited = args.persist ~= nil and fstab.plan(seen.fstab, is_own, new, near) or nil
    if edited and new and not args.mounted then
      changes[#changes + 1] = ready_for_a_boot(args, seen, new)
    elseif edited and new and (seen.mounts[seen.point.path] or {}).device ~= args.device then
      mounting.check_device(args, seen)
    end
    changes[#changes + 1] = edited
    return changes
  end,
}
