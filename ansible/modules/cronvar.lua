local crontab = require "ansible.modules._crontab"
local editing = require "ansible.modules._editing"

--- A variable's name, and its value without the spaces between its words or a comment.
---@param line string
---@return string? name
---@return string? value
local function parse(line)
  local name, rest = line:match("^%s*([^%s=#]+)%s*=(.*)$")
  local value, open, is_in_word = {}, nil, false
  for letter in (rest or ""):gmatch(".") do
    if letter == "#" and not open then
      break
    end
    value[#value + 1] = (open or letter:find("%S")) and letter or nil
    if open then
      open = letter ~= open and open or nil
    else
      open = not is_in_word and letter:match("['\"]") or nil
      is_in_word = not open and letter:find("[^%s=]") ~= nil
    end
  end
  return not open and name or nil, table.concat(value)
end

--- The lines as the task wants them, or nil if they are right.
---@param lines string[]
---@param args table
---@return string[]?
local function with_variable(lines, args)
  local wanted = args.state == "present" and args.name .. "=" .. (args.value == "" and '""' or args.value) or nil
  local replaced, added, old = {}, { not (args.insertafter or args.insertbefore) and wanted or nil }, nil
  for _, line in ipairs(lines) do
    local name, value = parse(line)
    old = old or name == args.name and value or nil
    replaced[#replaced + 1] = name ~= args.name and line or wanted
    added[#added + 1] = name and name == args.insertbefore and wanted or nil
    added[#added + 1] = line
    added[#added + 1] = name and name == args.insertafter and wanted or nil
  end
  if old then
    return (not wanted or old ~= args.value and args.name .. "=" .. old ~= wanted) and replaced or nil
  elseif wanted and #added == #lines then
    refuse(("the crontab has no variable named %s"):format(args.insertafter or args.insertbefore))
  end
  return wanted and added
end

return ansible.module {
  summary = "Keep a variable in a crontab or a file of `/etc/cron.d`, or out of it.",
  collection = "community.general",
  differences = {
    "The task fails if the variable that `insertafter` or `insertbefore` names is not there.",
    table.unpack(crontab.differences),
  },
  args = {
    name = { "str", required = true },
    state = { "str", default = "present", choices = { "present", "absent" } },
    value = { "str" },
    user = { "str" },
    cron_file = { "str" },
    insertafter = { "str" },
    insertbefore = { "str" },
    backup = { "bool", default = false, choices = { false } },
  },
  run = function(args, task)
    editing.exclusive(args, task, "insertafter", "insertbefore")
    if args.state == "present" and not args.value then
      task:fail "`state: present` needs `value`"
    end
    local told = crontab.edit(args, task, function(lines)
      local new, names = with_variable(lines, args), {}
      for _, line in ipairs(new or lines) do
        names[#names + 1] = parse(line)
      end
      local joined = new and table.concat(new, "\n")
      return joined and (joined ~= "" and editing.ended(joined) or ""), { vars = ansible.list(names) }
    end)
    return { vars = told "vars", cron_file = crontab.path(args) and args.cron_file }
  end,
}
