-- Finds and edits the lines of a crontab that set a variable.
local edit = require "deploy.files.edit"
local schedule = require "deploy.cron.schedule"

local variables = {}

--- The name that a line sets and the value that cron takes from it, or nil.
---@param line string
---@return string?
---@return string?
function variables.split(line)
  local name, value = line:match("^%s*[\"']?([^%s#=\"']+)[\"']?%s*=%s*(.-)%s*$")
  return name, value and (select(2, value:match("^([\"'])(.*)%1$")) or value)
end

--- The line from which this cron takes the value as it is.
---@param name string
---@param value string
---@param kind CronKind
---@return string
function variables.line(name, value, kind)
  if kind == "busybox" then
    if name ~= "MAILTO" and name ~= "SHELL" or value:find("[%s#\"']") then
      refuse("BusyBox's crond is sure to take only MAILTO and SHELL, each as one plain word; set it in the command")
    end
    return name .. "=" .. value
  end
  local mark = (value == "" or value:find("^%s")) and (value:find('"') and "'" or '"') or ""
  if value:find("^[\"']") or mark == "'" and value:find("'") then
    refuse("cron would take the quotes in `value` for its own; give the value without quotes around it")
  elseif value:find("%s$") then
    refuse("`value` ends in a space, which Debian's cron drops even inside quotes; remove it")
  end
  return ("%s=%s%s%s"):format(name, mark, value, mark)
end

--- All lines but those that plainly set other variables.
---@param name string
---@return WantedLines
function variables.near(name)
  return { words = { name }, unlike = { "^[A-Za-z_][A-Za-z0-9_]*=" } }
end

--- Removes the lines that set the variable, and gives them.
---@param lines Lines
---@param name string
---@return string?
function variables.remove(lines, name)
  local removed = {}
  edit.remove_all(lines, function(line)
    local is_own = variables.split(line) == name
    removed[#removed + 1] = is_own and line or nil
    return is_own
  end)
  return removed[1] and table.concat(removed, "\n")
end

--- Where the first job starts, with the comments that stand right above it.
---@param lines Lines
---@return integer
local function first_job(lines)
  local start = 1
  for index, line in ipairs(lines) do
    if schedule.split(line) then
      return start
    end
    start = line:find("^%s*#") and start or index + 1
  end
  return #lines + 1
end

--- Has the variable hold for every job, since cron gives it only to those below its line.
---@param lines Lines
---@param line string From `variables.line`.
---@param kind CronKind
---@return boolean changed
---@return string? old
function variables.ensure(lines, line, kind)
  local name, value = variables.split(line)
  local found, numbers, is_right = {}, {}, true
  for index, other in ipairs(lines) do
    local other_name, other_value = variables.split(other)
    if other_name == name then
      found[#found + 1], numbers[#found + 1] = index, edit.number(lines, index)
      is_right = is_right and (other == line or other_value == value and kind ~= "busybox")
    end
  end
  local index, top = found[1], first_job(lines)
  local old = index and lines[index]
  if found[2] and not is_right then
    local why = "%s is set on lines %s, so the jobs may need different values; remove all of those lines but one"
    refuse(why:format(name, table.concat(numbers, " and ")))
  elseif index and index < top then
    local changed = not is_right or lines.endings[index] == "\r\n"
    lines[index], lines.endings[index] = changed and line or old, "\n"
    return changed, old
  elseif index then
    edit.remove(lines, index)
  end
  edit.insert(lines, top, line)
  return true, old
end

return variables
