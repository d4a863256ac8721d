local config = require "operations.server._config"
local fstab = require "operations.server._fstab"
local mounting = require "operations.server._mounting"

return operation {
  summary = "Keep a file system mounted or unmounted, and in `/etc/fstab` if asked.",
  details = "A missing mount point is made. Other flags (`ro`, `noexec` and the like), `size` or `nr_inodes` cause a "
    .. "remount; further options apply at the next mount, since the kernel does not show them as they were given. "
    .. "Another device or type at the path is a `replace`. It is tested with tmpfs and bind mounts only.",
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
    args.options, args.path = joined == "" and {} or regex.split(",", joined), args.path:gsub("(.)/+$", "%1")
    args.bind, args.device =
      regex.test("(^|,)r?bind(,|$)", joined), args.device or args.fs_type == "tmpfs" and "tmpfs" or nil
    config.check_word("fs_type", args.fs_type)
    if not args.path:find("^/") or (args.device and not args.device:find("^[^-]")) then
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
    return {
      mounts = facts.server.mounts(),
      point = fs.lookup(args.path, { follow = true }),
      device = args.mounted and mounting.look_up(args.device),
      source = mount and seen.device and not args.bind and mounting.look_up(mount.device),
      fstab = (args.persist ~= nil or not args.device) and config.look(fstab.PATH),
    }
  end,
  plan = function(args, seen)
    if args.mounted and not (args.device or seen.mounts[seen.point.path] or fstab.lists(seen.fstab, args.path)) then
      missing(("%s is not in /etc/fstab, so it needs `device`"):format(args.path))
    end
    -- Mounting comes first, so that an entry which does not work never breaks the next boot.
    local changes = { mounting.plan(args, seen) }
    changes[#changes + 1] = args.persist ~= nil and fstab.plan(seen.fstab, args) or nil
    return changes
  end,
}
