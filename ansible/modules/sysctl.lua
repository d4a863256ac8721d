local editing = require "ansible.modules._editing"

local SWITCHES = { y = "1", yes = "1", on = "1", ["true"] = "1", t = "1" }
for _, word in ipairs { "n", "no", "off", "false", "f" } do
  SWITCHES[word] = "0"
end

--- A file that changes is tidied as a whole: each line is trimmed, and each key keeps its first line, as `key=value`.
---@param name string
---@param wanted string? The value.
---@return Rule
local function rule_of(name, wanted)
  return function(text)
    local lines, last = {}, {}
    for _, written in ipairs(editing.lines(editing.as_text(text))) do
      local line = editing.trim(written)
      local key, value = line:match("^([^=]*)=(.*)$")
      if not key or line:find("^[#;]") then
        lines[#lines + 1] = line .. "\n"
      else
        key, value = editing.trim(key), editing.trim(value)
        local kept = not last[key] and (key ~= name and value or wanted)
        lines[#lines + 1], last[key] = kept and ("%s=%s\n"):format(key, kept) or nil, value
      end
    end
    lines[#lines + 1] = wanted and not last[name] and ("%s=%s\n"):format(name, wanted) or nil
    return last[name] ~= wanted and table.concat(lines) or nil
  end
end

return ansible.module {
  summary = "Keep a kernel setting in a file, and load that.",
  collection = "ansible.posix",
  differences = {
    "With `sysctl_set`, the task fails if the kernel does not have the value afterwards.",
    "A key that the kernel lacks, or a number that it spells otherwise, is no change in every run.",
  },
  args = {
    name = { "str", required = true, aliases = { "key" } },
    value = { "str", aliases = { "val" } },
    state = { "str", default = "present", choices = { "present", "absent" } },
    sysctl_file = { "path", default = "/etc/sysctl.conf" },
    reload = { "bool", default = true },
    sysctl_set = { "bool", default = false },
    ignoreerrors = { "bool", default = false },
  },
  run = function(args, task)
    local name, value = editing.trim(args.name), nil
    if name == "" or args.state == "present" and (args.value or "") == "" then
      task:fail(name == "" and "`name` cannot be blank" or "`state: present` needs a `value` that is not blank")
    elseif args.state == "present" then
      value = SWITCHES[args.value:lower()] or editing.trim(args.value)
    end
    local set = value
      and args.sysctl_set
      and task:call("server.sysctl", { key = name, value = value, ignore_unknown = true })
    local left = editing.call(task, { path = args.sysctl_file, create_remote_dir = false }, rule_of(name, value))
    local has_changed = args.reload and (left.changed or set and set.changed)
    if has_changed or args.reload and value and not (task.check_mode and left.would_change) then
      local unless = not has_changed and { [name] = value } or nil
      task:call("server.sysctl_load", { path = args.sysctl_file, ignore_unknown = args.ignoreerrors, unless = unless })
    end
  end,
}
