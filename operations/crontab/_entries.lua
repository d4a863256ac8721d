-- Finds and edits one entry among the lines of a crontab.
local edit = require "deploy.files.edit"
local schedule = require "operations.crontab._schedule"

local entries = {}

--- The name in the comment above an entry. pyinfra's and Ansible's count too, so that their entries are taken over.
---@param line string?
---@return string?
local function name_in(line)
  local found = regex.match([[^#(?: deploy-name=| pyinfra-name=|Ansible: )(.*?)\s*$]], line or "")
  return found and found[1] or nil
end

--- The entries that the call may mean, the likeliest first.
---@param lines Lines
---@param args table
---@param command string
---@return { index: integer, name: string?, exact: boolean }[]
local function find(lines, args, command)
  local found = {}
  for index, line in ipairs(lines) do
    local when, runs = schedule.split(line)
    local name = name_in(lines[index - 1])
    local exact, same_command = when == args.when and runs == command, runs == command or runs == args.command
    local meant
    if args.cron_name then
      meant = name == args.cron_name or not name and exact and args.present
    else
      meant = same_command and (not name or exact or not args.present)
    end
    if when and meant then
      local likeliest = args.cron_name and name or not args.cron_name and exact
      table.insert(found, likeliest and 1 or #found + 1, { index = index, name = name, exact = exact })
    end
  end
  return found
end

--- Removes the call's entries. Gives the lines that went.
---@param lines Lines
---@param args table
---@param command string
---@return string?
function entries.remove(lines, args, command)
  local found, removed = find(lines, args, command), {}
  table.sort(found, function(one, other)
    return one.index > other.index
  end)
  for _, entry in ipairs(found) do
    table.insert(removed, 1, lines[entry.index])
    edit.remove(lines, entry.index)
    if entry.name then
      edit.remove(lines, entry.index - 1)
    end
  end
  return removed[1] and table.concat(removed, "\n")
end

--- Makes the entry right. Gives whether it was not, and the line that it had.
---@param lines Lines
---@param args table
---@param command string
---@return boolean changed
---@return string? old
function entries.ensure(lines, args, command)
  local entry, line = find(lines, args, command)[1], args.when .. " " .. command
  local old = entry and lines[entry.index]
  if not entry then
    edit.insert(lines, #lines + 1, line)
    entry = { index = #lines }
  elseif not entry.exact then
    lines[entry.index] = line
  end
  if lines.endings[entry.index] == "\r\n" then
    lines.endings[entry.index], entry.exact = "\n", false
  end
  local needs_name = args.cron_name ~= nil and not entry.name
  if needs_name then
    edit.insert(lines, entry.index, "# deploy-name=" .. args.cron_name)
  end
  return needs_name or not entry.exact, old
end

return entries
