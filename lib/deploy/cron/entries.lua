-- Finds and edits one entry among the lines of a crontab.
local edit = require "deploy.files.edit"
local schedule = require "deploy.cron.schedule"

local entries = {}

--- The name in the comment above an entry. pyinfra's and Ansible's count too, so that their entries are taken over.
---@param line string?
---@return string?
function entries.name_in(line)
  local found = regex.match([[^#(?: deploy-name=| pyinfra-name=|Ansible: )(.*?)\s*$]], line or "")
  return found and found[1] or nil
end

--- What a call asks for.
---@class CronJob
---@field present boolean
---@field name string?
---@field when string With the user, in /etc/cron.d.
---@field user string? Only in /etc/cron.d.
---@field command string? As this cron must have it.
---@field given string? The command as the script has it.
---@field known table|false? The `fingerprint` of what stood under the name when it was last right.

--- What to remember of an entry, in order to know it again. A command may hold a password, so it is not kept.
---@param when string
---@param command string
---@return { when: string, command: string, program: string }
function entries.fingerprint(when, command)
  return { when = when, command = hash.sha256(command), program = hash.sha256(command:match("^%S*")) }
end

--- Whether the entry below the job's name is still the job. Who deletes an entry by hand often leaves its comment,
--- which then stands above another. One with other arguments for the same program, at the same times, was only edited.
---@param job CronJob
---@param when string
---@param runs string
---@return boolean
local function is_same_job(job, when, runs)
  local known, now = job.known, entries.fingerprint(when, runs)
  return not known or now.command == known.command or now.when == known.when and now.program == known.program
end

--- For `edit.split`. A name's entry is the line below it, and an entry's name the line above.
---@param job CronJob
---@return WantedLines
function entries.wanted(job)
  local words = { job.name }
  words[#words + 1] = job.command
  words[#words + 1] = job.given
  return { words = words }
end

--- The entries that the call may mean, the likeliest first.
---@param lines Lines
---@param job CronJob
---@return { index: integer, name: string?, exact: boolean }[]
local function find(lines, job)
  local found = {}
  for index, line in ipairs(lines) do
    local when, runs = schedule.split(line, job.user ~= nil)
    if when and runs then
      local name, same_command = entries.name_in(lines[index - 1]), runs == job.command or runs == job.given
      local exact = when == job.when and runs == job.command
      local is_named = job.name and name == job.name and (same_command or is_same_job(job, when, runs))
      local meant
      if job.name then
        meant = is_named or not name and exact
      else
        meant = same_command
          and (not job.user or when:match("%S+$") == job.user)
          and (not name or exact or not job.present)
      end
      if meant then
        local rank = (is_named and 2 or 0) + (exact and 1 or 0)
        found[#found + 1] = { index = index, name = name, exact = exact, rank = rank }
      end
    end
  end
  table.sort(found, function(one, other)
    return one.rank > other.rank or one.rank == other.rank and one.index < other.index
  end)
  return found
end

--- The entry that the call would keep or change, if the table has one.
---@param lines Lines
---@param job CronJob
---@return { index: integer, name: string?, exact: boolean }?
function entries.own(lines, job)
  return find(lines, job)[1]
end

--- Removes the call's entries. Gives the lines that went.
---@param lines Lines
---@param job CronJob
---@return string?
function entries.remove(lines, job)
  local unwanted, removed = {}, {}
  for _, entry in ipairs(find(lines, job)) do
    unwanted[entry.index], unwanted[entry.index - 1] = true, unwanted[entry.index - 1] or entry.name ~= nil
    removed[#removed + 1] = lines[entry.index]
  end
  edit.remove_all(lines, function(line, index)
    return unwanted[index] or job.name and entries.name_in(line) == job.name
  end)
  return removed[1] and table.concat(removed, "\n")
end

--- Makes the entry right. Gives whether it was not, and the line that it had.
---@param lines Lines
---@param job CronJob
---@return boolean changed
---@return string? old
function entries.ensure(lines, job)
  local entry, line = entries.own(lines, job), job.when .. " " .. job.command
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
  local needs_name = job.name ~= nil and not entry.name
  if needs_name then
    edit.insert(lines, entry.index, "# deploy-name=" .. job.name)
    edit.remove_all(lines, function(other, index)
      return index ~= entry.index and entries.name_in(other) == job.name
    end)
  end
  return needs_name or not entry.exact, old
end

return entries
