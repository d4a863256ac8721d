-- The time fields of a crontab entry. They are checked here, because crontab accepts much that cron then misreads.
local schedule = {}

local FIELDS = {
  { "minute", 0, 59 },
  { "hour", 0, 23 },
  { "day_of_month", 1, 31 },
  { "month", 1, 12, " jan feb mar apr may jun jul aug sep oct nov dec " },
  { "day_of_week", 0, 7, " sun mon tue wed thu fri sat " },
}
local WEEKDAYS, LAST_SUNDAY = FIELDS[5], 7
local SPECIAL = " reboot yearly annually monthly weekly daily midnight hourly "

--- The arguments for the schedule, with an operation's `own`.
---@param own table<string, Argument>
---@return table<string, Argument>
function schedule.args(own)
  for _, field in ipairs(FIELDS) do
    local doc = ('%d to %d, a list of them, or text such as "*/2". By default "*".'):format(field[2], field[3])
    own[field[1]] = { "list", doc = doc }
  end
  own.special_time = { "string", doc = 'Such as "@daily" or "@reboot", in place of the five fields.' }
  return own
end

--- One of a field's items, which commas part.
---@class CronRange
---@field text string
---@field first integer
---@field last integer
---@field step integer?
---@field sign string "-", "~" for a random pick, "*", or "" for one value.

---@param word string
---@param field table
---@return integer?
local function value_of(word, field)
  local at = #word == 3 and (field[4] or ""):find(" " .. word:lower() .. " ", 1, true)
  local value = at and field[2] + at // 4 or word:find("^%d+$") and math.tointeger(tonumber(word))
  return value and value >= field[2] and value <= field[3] and value or nil
end

--- How many values there are before they come round again.
---@param field table
---@return integer
local function period(field)
  return field == WEEKDAYS and LAST_SUNDAY or field[3] - field[2] + 1
end

---@param text string
---@param field table
---@return CronRange
local function parse(text, field)
  local range, digits = text:match("^(.*)/0*([1-9]%d*)$")
  local from, sign, to = (range or text):match("^(%w*)([-~*]?)(%w*)$")
  local is_open, step = sign == "~" or sign == "*" and from .. to == "", digits and tonumber(digits)
  local first = sign and (from == "" and is_open and field[2] or value_of(from, field))
  local last = sign == "" and (step and field[3] or first)
    or sign and (to == "" and is_open and field[3] or value_of(to, field))
  if not (first and last) or sign == "*" and not is_open then
    refuse(("`%s` cannot be %q: it takes %d to %d, *, ranges and steps"):format(field[1], text, field[2], field[3]))
  elseif step and step > period(field) then
    local why =
      "`%s` cannot be %q: cron counts anew after %d, so a step is at most that; list the times in several calls"
    refuse(why:format(field[1], text, period(field)))
  end
  return { text = text, first = first, last = last, step = step, sign = sign }
end

--- The ranges of each field, or a time such as "@daily".
---@param args table
---@return CronRange[][]|string
function schedule.read(args)
  local fields = {}
  for index, field in ipairs(FIELDS) do
    if args[field[1]] and args.special_time then
      refuse(("`special_time` cannot go with `%s`"):format(field[1]))
    end
    fields[index] = {}
    for item in (table.concat(args[field[1]] or { "*" }, ",") .. ","):gmatch("([^,]*),") do
      table.insert(fields[index], parse(item, field))
    end
  end
  local special = args.special_time and (args.special_time:match("^@?(%l+)$") or "?")
  if special and not SPECIAL:find(" " .. special .. " ", 1, true) then
    refuse("`special_time` must be one of" .. SPECIAL:gsub(" (%l)", " @%1"):sub(1, -2))
  end
  return special and "@" .. special or fields
end

--- Whether this cron would refuse the range, or run it at other times.
---@param range CronRange
---@param field table
---@param kind CronKind
---@return boolean
local function is_misread(range, field, kind)
  if range.sign == "" and range.step then
    return true
  elseif kind == "busybox" then
    -- It takes day 7 for every day.
    return field == WEEKDAYS and range.sign ~= "*" and math.max(range.first, range.last) == LAST_SUNDAY
  end
  -- The others find nothing in a range such as 22-2, though cronie knows "sat-sun".
  return range.first > range.last
    and not (kind == "cronie" and field == WEEKDAYS and range.last == 0 and not range.step)
end

--- The range as a list of its values.
---@param range CronRange
---@param field table
---@return string
local function spelt_out(range, field)
  local values, count = {}, period(field)
  for value = range.first, range.last + (range.first > range.last and count or 0), range.step or 1 do
    values[#values + 1] = field[2] + (value - field[2]) % count
  end
  return table.concat(values, ",")
end

--- Refuses times that this cron cannot be given.
---@param times CronRange[][]|string From `schedule.read`.
---@param kind CronKind
function schedule.check(times, kind)
  for index, ranges in ipairs(kind ~= "cronie" and type(times) == "table" and times or {}) do
    for _, range in ipairs(ranges) do
      if range.sign == "~" then
        refuse(
          ("`%s` cannot be %q: this cron picks no time at random; give a number"):format(FIELDS[index][1], range.text)
        )
      end
    end
  end
end

--- What stands before the command.
---@param times CronRange[][]|string From `schedule.read`.
---@param kind CronKind
---@return string
function schedule.text(times, kind)
  if type(times) == "string" then
    return times
  end
  local words = {}
  for index, field in ipairs(FIELDS) do
    local items = {}
    for _, range in ipairs(times[index]) do
      items[#items + 1] = range.sign ~= "~" and is_misread(range, field, kind) and spelt_out(range, field) or range.text
    end
    words[index] = table.concat(items, ",")
  end
  return table.concat(words, " ")
end

--- A line's schedule, with single spaces, and its command; or nil if it is no entry.
---@param line string
---@param has_user boolean? As in /etc/cron.d. The user then ends the schedule.
---@return string?
---@return string?
function schedule.split(line, has_user)
  local rest = has_user and "%s+%S+)%s+(%S.-)%s*$" or ")%s+(.-)%s*$"
  local when, command = line:match("^%s*(@%l+" .. rest)
  if not when then
    when, command = line:match("^%s*([%d*~]%S*%s+%S+%s+%S+%s+%S+%s+%S+" .. rest)
  end
  return when and (when:gsub("%s+", " ")), command
end

return schedule
