-- The changes to what is mounted at a path.
local options = require "operations.server._mount_options"

local mounting = {}

local TAGS = { UUID = "by-uuid", LABEL = "by-label", PARTUUID = "by-partuuid", PARTLABEL = "by-partlabel" }

--- What `device` names on the host, if it is a path or a tag.
---@param device string?
---@return Fact?
function mounting.look_up(device)
  local tag, value = (device or ""):match('^(%u+)="?(.-)"?$')
  local path = TAGS[tag] and ("/dev/disk/%s/%s"):format(TAGS[tag], value) or (device or ""):match("^/[^/].*")
  return path and fs.lookup(path, { follow = true })
end

--- Whether another file system than the wanted one is there. What cannot be told counts as the same.
---@param args table
---@param seen table
---@param mount table
---@return boolean
local function is_another(args, seen, mount)
  local device = seen.device or {}
  if mount.planned_from then
    return args.device ~= nil and args.device ~= mount.planned_from
  elseif args.bind then
    return device.inode ~= nil and device.inode ~= seen.point.inode
  elseif args.fs_type and args.fs_type ~= "auto" and not mount.type:find("^fuse") then
    -- nfs shows as nfs4.
    if mount.type:gsub("^nfs4$", "nfs") ~= args.fs_type:gsub("^nfs4$", "nfs") then
      return true
    end
  end
  if device.type == "special file" then
    return mount.device ~= "/dev/root" and not (seen.source and seen.source.path == device.path)
  end
  local share = not seen.device and (args.device or ""):match("^(.*[:/]/.-)/*$")
  return share and share ~= mount.device:match("^(.*[:/]/.-)/*$") or false
end

---@param seen table
---@param mount table?
---@return table
local function expect(seen, mount)
  local mounts = merge(seen.mounts)
  mounts[seen.point.path] = mount
  return { mounts = mounts }
end

--- The actions that make the mount point, which is a file if a file is bound to it.
---@param args table
---@param seen table
---@return table[]
local function make_point(args, seen)
  local actions = {}
  for index, parent in ipairs(seen.point.missing_parents) do
    actions[index] = fs.directory { path = parent }
  end
  if not seen.point.type then
    local is_file = args.bind and seen.device and seen.device.type ~= "directory"
    actions[#actions + 1] = is_file and fs.write { path = args.path, content = "" } or fs.directory { path = args.path }
  end
  return actions
end

---@param args table
---@param seen table
---@return Change
local function mount_it(args, seen)
  if args.bind and seen.device and not seen.device.type then
    missing(args.device .. " does not exist")
  end
  local listed = args.options[1] and table.concat(args.options, ",")
  local run, command = make_point(args, seen), { "mount" }
  for flag, value in pairs { ["-t"] = args.fs_type, ["-o"] = listed } do
    table.move({ flag, value }, 1, 2, #command + 1, command)
  end
  command[#command + 1] = args.device
  command[#command + 1] = args.path
  run[#run + 1] = command
  if args.bind and next(options.checkable(args.options)) then
    -- Only newer tools apply a bind mount's flags in one go.
    run[#run + 1] = { "mount", "-o", options.for_remount(args.options, {}), args.path }
  end
  local device, shown = args.device or "", options.applied(args.options, {})
  return {
    target = "the mount at " .. args.path,
    after = { device = args.device, type = args.fs_type, options = listed },
    reason = args.path .. " is not mounted",
    run = run,
    expect = expect(seen, { device = device, type = args.fs_type or "auto", options = shown, planned_from = device }),
    stale = { fs.lookup(args.path), everything },
  }
end

---@param args table
---@param seen table
---@return Change?
function mounting.plan(args, seen)
  local mount, target = seen.mounts[seen.point.path], "the mount at " .. args.path
  if not args.mounted then
    local stale = { fs.lookup(args.path), everything }
    return mount
      and change.delete { target = target, run = { "umount", args.path }, expect = expect(seen), stale = stale }
  elseif not mount then
    return change.create(mount_it(args, seen))
  elseif is_another(args, seen, mount) then
    local fields = mount_it(args, seen)
    table.insert(fields.run, 1, { "umount", args.path })
    fields.before = { device = mount.device, type = mount.type }
    fields.reason = "something else is mounted at " .. args.path
    return change.replace(fields)
  end
  local before, after = options.difference(args.options, mount.options)
  if before then
    local remounted = merge(mount)
    remounted.options = options.applied(args.options, mount.options)
    local run = { "mount", "-o", options.for_remount(args.options, mount.options), args.path }
    return change.update {
      target = target,
      before = before,
      after = after,
      run = run,
      expect = expect(seen, remounted),
      stale = {},
    }
  end
end

return mounting
