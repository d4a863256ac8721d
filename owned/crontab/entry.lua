local edit = require "deploy.files.edit"
local entries = require "deploy.cron.entries"
local removal = require "deploy.cron.removal"
local schedule = require "deploy.cron.schedule"

return removal {
  summary = "A cron entry, with the comment that names it. It stays if it has been changed, or is there twice.",
  args = { cron_name = { "string" }, command_digest = { "string", required = true } },
  remove = function(lines, args, is_own)
    local own, is_changed = nil, false
    for index, line in ipairs(lines) do
      local when, command = schedule.split(line, args.path ~= nil)
      if when and command and entries.name_in(lines[index - 1]) == args.cron_name then
        if not is_own(when .. " " .. command) then
          is_changed = is_changed or args.cron_name ~= nil or hash.sha256(command) == args.command_digest
        elseif own then
          return nil, ("lines %d and %d are the same, and one is not the block's"):format(own, index)
        else
          own = index
        end
      end
    end
    if not own then
      return nil, is_changed and "it has been changed since" or nil
    end
    local line = lines[own]
    edit.splice(lines, args.cron_name and own - 1 or own, own, {})
    return line
  end,
}
