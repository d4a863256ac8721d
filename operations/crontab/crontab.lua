local crontab = require "deploy.tools.crontab"
local edit = require "deploy.files.edit"
local entries = require "operations.crontab._entries"
local schedule = require "operations.crontab._schedule"

-- crontab has no lock to take, so the look comes as close before the write as it can.
local SWAP = crontab.PRELUDE
  .. [[now=$(list && echo .) || exit
case $(printf %s "${now%.}" | sha256sum) in "$2"*) tab -;; *) echo "the crontab of $user"; exit 75;; esac]]

---@param args table
---@param old table The crontab as it was read.
---@param lines Lines
---@param fields Change
---@return Change
local function install(args, old, lines, fields)
  -- cron ignores a last line that has no newline.
  local text = edit.join(lines):gsub("[^\n]$", "%0\n")
  local run = sh(SWAP, args.user or "", hash.sha256(old.text))
  run.stdin, run.conflict_code, run.label = text, 75, ("crontab -u %s -"):format(old.user)
  fields.target, fields.run, fields.stale =
    ("%s's cron entry %s"):format(old.user, args.cron_name or args.command), run, {}
  fields.expect = {
    [facts.crontab.crontab] = function(other)
      if other and other.user == old.user then
        other.text, other.owner = text, nil
      end
      return other
    end,
  }
  return fields
end

return operation {
  summary = "Keep one entry in a user's crontab, or out of it, and leave the rest.",
  details = "An entry is known by its `cron_name`, or else by its command; "
    .. "two schedules for one are refused without names. "
    .. "A `%` in the command is escaped where cron would take it for a line break. "
    .. "If the crontab was changed since it was read, it is read again; crontab has no lock, so a write in the "
    .. "last moment can still be lost. On Debian, only root can keep the carriage returns of other lines.",
  example = [[crontab.crontab { command = "/usr/local/bin/backup", cron_name = "backup", hour = 3, minute = 15 }]],
  subject = "command",
  args = schedule.args {
    command = { "string", doc = "The shell text that cron runs." },
    present = { "boolean", default = true, doc = "false removes the entry." },
    user = { "string", doc = "Whose crontab; by default the acting user's." },
    cron_name = { "string", doc = "A name, kept in a comment above the entry, by which its command can be changed." },
  },
  prepare = function(args)
    for _, name in ipairs { "command", "cron_name", "user" } do
      if args[name] and (args[name]:find("[\r\n]") or not args[name]:find("%S")) then
        refuse(("`%s` must be one line that is not empty"):format(name))
      end
      args[name] = args[name] and args[name]:match("^%s*(.-)%s*$")
    end
    if not args.command and (args.present or not args.cron_name) then
      refuse("crontab.crontab needs `command`; only `present = false` can do with `cron_name` alone")
    end
    args.when = schedule.text(args)
  end,
  observe = function(args)
    return { crontab = facts.crontab.crontab(args.user), user = args.user and facts.server.user(args.user) }
  end,
  plan = function(args, seen)
    local lack = not seen.crontab and "cron is not installed"
      or seen.user == false and ("the user %s does not exist"):format(args.user)
    if lack then
      return args.present and missing(lack) or nil, lack
    end
    local lines, command = edit.split(seen.crontab.text), args.command or ""
    -- To cron, a carriage return is part of the command.
    lines.newline = "\n"
    command = seen.crontab.busybox and command or command:gsub("\\?%%", "\\%%")
    if not args.present then
      local removed = entries.remove(lines, args, command)
      return removed and change.delete(install(args, seen.crontab, lines, { before = removed }))
    end
    local changed, old = entries.ensure(lines, args, command)
    local fields = { before = old, after = args.when .. " " .. command }
    fields.if_undone = old and not args.cron_name and "give each schedule of the command its own `cron_name`" or nil
    -- cron passes over a file that belongs to a third id, as it does once its user is made again or renumbered.
    local owner, uid = seen.crontab.owner or 0, seen.user and seen.user.uid
    if not changed and uid and owner ~= 0 and owner ~= uid then
      local reason = ("the crontab belongs to the id %d, so cron ignores it"):format(owner)
      fields = { reason = reason, maybe = is_unknown(uid) and "the new user may get the id that its crontab has" }
      changed = true
    end
    return changed and (old and change.update or change.create)(install(args, seen.crontab, lines, fields)) or nil
  end,
}
