-- The time fields of a crontab entry. They are checked here, because BusyBox's crontab accepts anything.
local schedule = {}

local FIELDS = {
  { "minute", 0, 59 },
  { "hour", 0, 23 },
  { "day_of_month", 1, 31 },
  { "month", 1, 12, " jan feb mar apr may jun jul aug sep oct nov dec " },
  { "day_of_week", 0, 7, " sun mon tue wed thu fri sat " },
}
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

---@param item string
---@param field table
---@return boolean
local function is_valid(item, field)
  local range = item:match("^(.*)/0*[1-9]%d*$") or item
  local first, last = range:match("^(%w*)[-~](%w*)$")
  for _, bound in ipairs(range == "*" and {} or { first or range, last }) do
    local number = bound:find("^%d+$") and tonumber(bound)
    local named = #bound == 3 and (field[4] or ""):find(" " .. bound:lower() .. " ", 1, true)
    if not (named or number and number >= field[2] and number <= field[3] or bound == "" and range:find("~")) then
      return false
    end
  end
  return true
end

--- What stands before the command.
---@param args table
---@return string
function schedule.text(args)
  local words = {}
  for index, field in ipairs(FIELDS) do
    words[index] = table.concat(args[field[1]] or { "*" }, ",")
    if args[field[1]] and args.special_time then
      refuse(("`special_time` cannot go with `%s`"):format(field[1]))
    end
    for item in (words[index] .. ","):gmatch("([^,]*),") do
      if not is_valid(item, field) then
        refuse(("`%s` cannot be %q: it takes %d to %d, *, ranges and steps"):format(field[1], item, field[2], field[3]))
      end
    end
  end
  local special = args.special_time and (args.special_time:match("^@?(%l+)$") or "?")
  if special and not SPECIAL:find(" " .. special .. " ", 1, true) then
    refuse("`special_time` must be one of" .. SPECIAL:gsub(" (%l)", " @%1"):sub(1, -2))
  end
  return special and "@" .. special or table.concat(words, " ")
end

--- A line's schedule, with single spaces, and its command; or nil if it is no entry.
---@param line string
---@return string?
---@return string?
function schedule.split(line)
  local when, command = line:match("^%s*(@%l+)%s+(.-)%s*$")
  if not when then
    when, command = line:match("^%s*([%d*~]%S*%s+%S+%s+%S+%s+%S+%s+%S+)%s+(.-)%s*$")
  end
  return when and (when:gsub("%s+", " ")), command
end

return schedule
