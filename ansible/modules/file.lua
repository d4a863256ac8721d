local attributes = require "ansible.modules._attributes"

local TIME_FORMAT = "%Y%m%d%H%M.%S"

--- The arguments of `files.attributes` for the task's times. The operations set both together.
---@param args table
---@param task AnsibleTask
---@return { touch: boolean?, mtime: integer? }
local function times(args, task)
  local usual = args.state == "touch" and "now" or "preserve"
  local time = args.modification_time or usual
  if time ~= (args.access_time or usual) then
    task:unsupported("a `modification_time` other than the `access_time`", "give both the same")
  elseif time == "now" or time == "preserve" then
    return { touch = time == "now" or nil }
  end
  local parts = { time:match("^(%d%d%d%d)(%d%d)(%d%d)(%d%d)(%d%d)%.(%d%d)$") }
  if not parts[1] then
    task:fail(("the time %s is not of the form YYYYMMDDhhmm.ss"):format(time))
  end
  -- It is in the host's time zone.
  local reading = ("date -d '%s-%s-%s %s:%s:%s' +%%s"):format(table.unpack(parts))
  return { mtime = math.tointeger(tonumber(task:get(facts.server.command(reading)))) }
end

---@param args table
---@param task AnsibleTask
---@param call table
---@return table result
local function set_attributes(args, task, call)
  call = merge({ path = args.path, follow = args.follow }, times(args, task), call)
  return attributes.call(args, task, "files.attributes", call)
end

---@param args table
---@param task AnsibleTask
---@return table fields
local function link(args, task)
  local is_symbolic = args.state == "link"
  if not args.src then
    local found = is_symbolic and task:get(facts.files.stat(args.path))
    args.src = found and found.target or task:fail "src is required for creating new links"
  end
  local own, is_followed =
    attributes.of({ owner = args.owner, group = args.group, mode = args.mode }, task), is_symbolic and args.follow
  local left = task:call("files.link", {
    path = args.path,
    target = args.src,
    symbolic = is_symbolic,
    user = not is_followed and own.user or nil,
    group = not is_followed and own.group or nil,
    dangling = args.force,
    force = args.force,
    force_backup = false,
    force_full = false,
    create_remote_dir = false,
  })
  if next(times(args, task)) or (is_followed or not is_symbolic) and next(own) then
    local adjusted = set_attributes(args, task, { if_missing = "skip" })
    left = is_symbolic and left or adjusted
  else
    attributes.mark(args, task, function()
      return { path = args.path, follow = args.follow }
    end)
  end
  return attributes.fields(left, { dest = args.path, src = args.src, state = args.state })
end

---@type table<string, fun(args: table, task: AnsibleTask): table>
local STATES = { link = link, hard = link }

function STATES.absent(args, task)
  -- With a slash at its end, the path of a file names nothing.
  if args.path:sub(-1) ~= "/" or (task:get(facts.files.stat(args.path, true)) or {}).type == "directory" then
    task:doubt_absence(facts.files.stat(args.path))
    task:call("files.file", { path = args.path, present = false, force = true, force_backup = false })
  end
  return { path = args.path, state = "absent" }
end

function STATES.directory(args, task)
  local has_times = next(times(args, task)) ~= nil
  if has_times and args.recurse then
    task:unsupported "`modification_time` with `recurse`"
  end
  local call = { path = args.path, follow = args.follow, recursive = args.recurse }
  call.parents_mode = attributes.mode(args.mode, task) or true
  local left = attributes.call(args, task, "files.directory", call)
  if has_times then
    left = set_attributes(args, task, {})
  end
  return attributes.fields(left, { path = args.path })
end

function STATES.file(args, task)
  return attributes.fields(set_attributes(args, task, { type = args.state }), { path = args.path })
end

function STATES.touch(args, task)
  return attributes.fields(set_attributes(args, task, { if_missing = "create" }), { dest = args.path })
end

return ansible.module {
  summary = "Keep a folder, a link or a file's attributes, or keep a path absent.",
  differences = {
    "`recurse` does not follow the links below the folder.",
    "`modification_time` and `access_time` must be the same, and only the first is compared.",
    "The folders that it makes above `path` get no SELinux label but the policy's.",
    "`attributes` is a change only if a flag changes.",
    "`state: absent` refuses `/` and a path that ends in a dot.",
  },
  args = attributes.args {
    path = { "path", required = true, aliases = { "dest", "name" } },
    state = { "str", choices = { "absent", "directory", "file", "hard", "link", "touch" } },
    src = { "path" },
    recurse = { "bool", default = false },
    force = { "bool", default = false },
    follow = { "bool", default = true },
    modification_time = { "str" },
    access_time = { "str" },
    modification_time_format = { "str", default = TIME_FORMAT, choices = { TIME_FORMAT } },
    access_time_format = { "str", default = TIME_FORMAT, choices = { TIME_FORMAT } },
  },
  run = function(args, task)
    args.src = args.src ~= "" and args.src or nil
    if not args.state and args.src then
      args.state = (task:get(facts.files.stat(args.path)) or {}).type
    end
    args.state = args.state or args.recurse and "directory" or nil
    if args.recurse and args.state ~= "directory" then
      task:fail "recurse option requires state to be 'directory'"
    elseif args.src and STATES[args.state] ~= link then
      task:fail "src option requires state to be 'link' or 'hard'"
    elseif args.path == "" and args.state == "absent" then
      return { path = "", state = "absent" }
    end
    return STATES[args.state or "file"](args, task)
  end,
}
