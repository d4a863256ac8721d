local crontab = require "ansible.modules._crontab"
local editing = require "ansible.modules._editing"

local MARK = "#Ansible: "
local TIMES = { "minute", "hour", "day", "month", "weekday" }

---@param line string
---@param start string
---@return boolean
local function starts_with(line, start)
  return line:sub(1, #start) == start
end

---@param args table
---@return string
local function job_line(args)
  local words = { args.special_time and "@" .. args.special_time }
  for index, name in ipairs(args.special_time and {} or TIMES) do
    words[index] = args[name]
  end
  words[#words + 1] = crontab.path(args) and args.user or nil
  words[#words + 1] = args.job:gsub("^[\r\n]+", ""):gsub("[\r\n]+$", "")
  return (args.disabled and "#" or "") .. table.concat(words, " ")
end

--- The lines with `job` under each comment that has the name, or without those entries; nil if they are right. The same
--- job without a name is taken over.
---@param lines string[]
---@param name string
---@param job string?
---@return string[]?
local function with_job(lines, name, job)
  local comment, new, old, unnamed = MARK .. name, {}, nil, nil
  local is_named = false
  for index, line in ipairs(lines) do
    if is_named then
      new[#new + 1] = job and comment
      new[#new + 1] = job
      old, is_named = old or line, false
    elseif line == comment and index < #lines then
      is_named = true
    else
      new[#new + 1] = line
      local above = lines[index - 1] or ""
      unnamed = unnamed or line == job and (not starts_with(above, MARK) or above == MARK .. "None") and index or nil
    end
  end
  if old or not job then
    return old ~= job and new or nil
  elseif unnamed and new[unnamed - 1] == MARK .. "None" then
    new[unnamed - 1] = comment
  elseif unnamed then
    table.insert(new, unnamed, comment)
  else
    table.move({ comment, job }, 1, 2, #new + 1, new)
  end
  return new
end

--- The same for a variable.
---@param lines string[]
---@param args table
---@return string[]?
local function with_variable(lines, args)
  local wanted = args.state == "present" and ('%s="%s"'):format(args.name, args.job) or nil
  local neighbour, new, old, place = args.insertafter or args.insertbefore, {}, nil, nil
  for index, line in ipairs(lines) do
    local is_own = starts_with(line, args.name .. "=")
    old = old or is_own and line or nil
    place = place or neighbour and starts_with(line, neighbour .. "=") and index + (args.insertafter and 1 or 0) or nil
    new[#new + 1] = not is_own and line or wanted
  end
  if old or not wanted then
    return old ~= wanted and new or nil
  elseif neighbour and not place then
    refuse(("the crontab has no variable named %s"):format(neighbour))
  end
  table.insert(new, place or 1, wanted)
  return new
end

---@param lines string[]
---@return table
local function names_in(lines)
  local jobs, envs = {}, {}
  for _, line in ipairs(lines) do
    jobs[#jobs + 1] = starts_with(line, MARK) and line:sub(#MARK + 1) or nil
    envs[#envs + 1] = line:find("^%S+=") and line:match("^[^=]*") or nil
  end
  return { jobs = ansible.list(jobs), envs = ansible.list(envs) }
end

---@param args table
---@param task AnsibleTask
local function check(args, task)
  editing.exclusive(args, task, "insertafter", "insertbefore")
  for _, name in ipairs(args.special_time and TIMES or {}) do
    if args[name] ~= "*" then
      task:fail(("`special_time` cannot go with `%s`"):format(name))
    end
  end
  if args.cron_file == "/etc/crontab" then
    task:fail "/etc/crontab is the system's; name a file of /etc/cron.d"
  elseif args.env and args.name:find(" ") then
    task:fail "a variable's name cannot have a space"
  elseif args.state == "absent" then
    return
  elseif not args.job then
    task:fail "`state: present` needs `job`"
  elseif not args.env and (args.insertafter or args.insertbefore) then
    task:fail "`insertafter` and `insertbefore` need `env: true`"
  elseif not args.env and crontab.path(args) and (args.user or "") == "" then
    task:fail "a job in a `cron_file` needs `user`"
  end
end

return ansible.module {
  summary = "Keep a job or a variable in a crontab or a file of `/etc/cron.d`, or out of it.",
  differences = {
    "A `#Ansible:` comment without a job does not hide the entry below it.",
    table.unpack(crontab.differences),
  },
  args = {
    name = { "str", required = true },
    state = { "str", default = "present", choices = { "present", "absent" } },
    job = { "str", aliases = { "value" } },
    user = { "str" },
    cron_file = { "path" },
    minute = { "str", default = "*" },
    hour = { "str", default = "*" },
    day = { "str", default = "*", aliases = { "dom" } },
    month = { "str", default = "*" },
    weekday = { "str", default = "*", aliases = { "dow" } },
    special_time = { "str", choices = { "annually", "daily", "hourly", "monthly", "reboot", "weekly", "yearly" } },
    disabled = { "bool", default = false },
    env = { "bool", default = false },
    insertafter = { "str" },
    insertbefore = { "str" },
    backup = { "bool", default = false, choices = { false } },
  },
  run = function(args, task)
    check(args, task)
    local job = args.state == "present" and not args.env and job_line(args) or nil
    local told = crontab.edit(args, task, function(lines, text)
      local new = args.env and with_variable(lines, args) or not args.env and with_job(lines, args.name, job)
      if new and not args.env and crontab.path(args) and not table.concat(new):find("%S") then
        return false, names_in(new)
      elseif not (new or text:find("[^\r\n]$")) then
        return nil, names_in(lines)
      end
      local joined = table.concat(new or lines, "\n")
      return joined ~= "" and (joined:match("^.*[^\r\n]") or "") .. "\n" or "", names_in(new or lines)
    end)
    return { jobs = told "jobs", envs = told "envs", cron_file = crontab.path(args) and args.cron_file }
  end,
}
