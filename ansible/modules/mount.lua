local attributes = require "ansible.modules._attributes"
local editing = require "ansible.modules._editing"
local fstab = require "ansible.modules._fstab"

---@param args table
---@param task AnsibleTask
---@param rule fun(text: string?, args: table): string?
---@return table
local function edit_fstab(args, task, rule)
  return (
    editing.call(task, { path = args.fstab, backup = args.backup }, function(text)
      return rule(text, args)
    end)
  )
end

--- What is mounted at the path.
---@param args table
---@param task AnsibleTask
---@return table?
local function mounted_at(args, task)
  local mounts, point = task:get(facts.server.mounts(), fs.lookup(args.path, { follow = true }))
  return mounts[point.path]
end

---@param args table
---@param task AnsibleTask
local function mount(args, task)
  task:call("server.mount", { path = args.path, device = args.src, fs_type = args.fstype, options = args.opts })
end

---@param args table
---@param task AnsibleTask
local function remount(args, task)
  local options = args.opts == "defaults" and "remount" or "remount," .. args.opts
  local table_flag = args.fstab ~= "/etc/fstab" and args.state ~= "ephemeral" and " -T " .. quote(args.fstab) or ""
  task:call("server.shell", { commands = ("mount -o %s%s %s"):format(quote(options), table_flag, quote(args.path)) })
end

--- Whether a mount is of the task's `src`, also through a bind or a loop device.
---@param old table
---@param args table
---@param task AnsibleTask
---@return boolean
local function is_source_of(old, args, task)
  if old.device == args.src or not args.src:find("^/") then
    return old.device == args.src
  end
  local source, point = task:get(fs.lookup(args.src, { follow = true }), fs.lookup(args.path, { follow = true }))
  local image = source.type == "file" and source.inode ~= point.inode and task:get(facts.server.file_system(args.src))
  for _, loop in ipairs(image and image.loops or {}) do
    if loop == old.device then
      return true
    end
  end
  return source.inode == point.inode
end

---@type table<string, fun(args: table, task: AnsibleTask): table?>
local STATES = { remounted = remount }

function STATES.present(args, task)
  return edit_fstab(args, task, fstab.with)
end

function STATES.absent_from_fstab(args, task)
  return edit_fstab(args, task, fstab.without)
end

-- The mount comes first, so that an entry which does not work never reaches the file.
function STATES.mounted(args, task)
  if not mounted_at(args, task) then
    mount(args, task)
  elseif fstab.with(task:get(facts.files.content(args.fstab)) or nil, args) then
    task:call("server.mount", { path = args.path, options = args.opts })
  end
  return edit_fstab(args, task, fstab.with)
end

function STATES.ephemeral(args, task)
  local old = mounted_at(args, task)
  if not old then
    mount(args, task)
  elseif is_source_of(old, args, task) then
    task:call("server.mount", { path = args.path, options = args.opts })
  else
    task:fail(("%s is mounted at %s already"):format(old.device, args.path))
  end
end

function STATES.unmounted(args, task)
  if args.path:find("^/") then
    task:call("server.mount", { path = args.path, mounted = false })
  end
end

-- What the file does not list stays mounted.
function STATES.absent(args, task)
  local left = edit_fstab(args, task, fstab.without)
  if args.path:find("^/") and left.changed then
    STATES.unmounted(args, task)
    task:call("server.shell", { commands = "rmdir " .. quote(args.path), removes = args.path })
  end
  return left
end

return ansible.module {
  summary = "Keep a file system mounted and in `/etc/fstab`, or not.",
  collection = "ansible.posix",
  differences = {
    attributes.differences.backup,
    "A remount is made only if an option differs, and the task fails for one that only a new mount can change.",
    "A missing fstab is made only for an entry.",
    "`state: ephemeral` is no change where the mount is right.",
    "A mount with a password in `opts` is refused, since the process list would show it.",
  },
  args = {
    path = { "path", required = true, aliases = { "name" } },
    state = {
      "str",
      required = true,
      choices = { "absent", "absent_from_fstab", "mounted", "present", "unmounted", "remounted", "ephemeral" },
    },
    src = { "path" },
    fstype = { "str" },
    opts = { "str", default = "defaults" },
    opts_no_log = { "bool", default = false, choices = { false } },
    dump = { "str", default = "0" },
    passno = { "str", default = "0" },
    boot = { "bool", default = true },
    fstab = { "str", default = "/etc/fstab" },
    backup = { "bool", default = false },
  },
  run = function(args, task)
    local makes_one = args.state == "mounted" or args.state == "present" or args.state == "ephemeral"
    if makes_one and not (args.src and args.fstype) then
      task:fail(("`state: %s` needs `src` and `fstype`"):format(args.state))
    elseif args.opts == "" and makes_one then
      task:fail "`opts` is empty, which would spoil the entry; write `defaults`"
    end
    local wanted = merge(args, { opts = not args.boot and args.state ~= "ephemeral" and args.opts .. ",noauto" or nil })
    local left = STATES[args.state](wanted, task)
    local fields = { name = args.path, boot = args.boot and "yes" or "no" }
    for _, name in ipairs { "src", "fstype", "opts", "dump", "passno", "fstab" } do
      fields[name] = wanted[name]
    end
    fields.backup_file = left and editing.backup(left, "") or ""
    return fields
  end,
}
