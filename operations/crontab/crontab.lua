local command_text = require "operations.crontab._command"
local entries = require "deploy.cron.entries"
local schedule = require "deploy.cron.schedule"
local tables = require "deploy.cron.tables"

---@param args table
---@param seen table
---@return CronJob
local function job_of(args, seen)
  local kind = seen.crontab and seen.crontab.kind or "vixie"
  if args.present then
    schedule.check(args.times, kind)
  end
  local when = schedule.text(args.times, kind)
  local command = args.command and command_text(args.command, when, kind)
  return {
    present = args.present,
    name = args.cron_name,
    when = args.path and when .. " " .. args.user or when,
    user = args.path and args.user,
    command = command,
    given = args.command,
    known = seen.memo,
  }
end

--- Its command is kept only as a digest, since it may hold a password.
---@param args table
---@param seen table
---@return Resource?
local function owns(args, seen)
  if not (args.present and seen.crontab and seen.user ~= false) then
    return nil
  end
  local job = job_of(args, seen)
  local found = entries.own(assert(tables.read(args, seen, entries.wanted(job))), job)
  local unnamed = ("runs %s %s"):format(job.user, job.given)
  local name, command = job.name or found and found.name, assert(job.command)
  return tables.resource(args, seen, {
    kind = "crontab.entry",
    id = name and "named " .. name or unnamed,
    replaces = name and found and not found.name and unnamed or nil,
    label = "cron entry " .. (name or ("at " .. job.when)),
    exists = found ~= nil,
    args = {
      cron_name = name,
      digest = hash.sha256(job.when .. " " .. command),
      command_digest = hash.sha256(command),
    },
  })
end

return operation {
  summary = "Keep one entry in a user's crontab or a file of `/etc/cron.d`, or out of it, and leave the rest.",
  details = "An entry is known by its `cron_name`, or else by its command; "
    .. "two schedules for one command are refused without names, and so are two jobs of one name. "
    .. "If a named entry was deleted by hand, the job that moved up to its comment is left alone. "
    .. "The entry is written as the host's cron needs it: a `%`, a `#` and backslashes reach the shell, "
    .. "day 7 is Sunday, and a range such as `22-2` wraps round. `\\%` stands for `%`. Only cronie takes `~`. "
    .. "If the crontab was changed since it was read, it is read again; crontab has no lock, so a write in the "
    .. "last moment can still be lost. On Debian, only root can keep the carriage returns of other lines.",
  example = [[crontab.crontab { command = "/usr/local/bin/backup", cron_name = "backup", hour = 3, minute = 15 }]],
  subject = "command",
  args = tables.args(schedule.args {
    command = { "string", doc = "The shell text that cron runs." },
    present = { "boolean", default = true, doc = "false removes the entry." },
    user = {
      "string",
      doc = "Whose crontab; by default the acting user's. With `cron_file`, who runs it; by default root.",
    },
    cron_name = { "string", doc = "A name, kept in a comment above the entry, by which its command can be changed." },
  }),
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
    tables.prepare(args)
    args.times, args.user = schedule.read(args), args.user or args.path and "root"
    if args.path and args.user:find("%s") then
      refuse("`user` must be one word")
    end
  end,
  observe = function(args, seen)
    local observed, place = tables.observe(args), args.path or seen.crontab and seen.crontab.user
    observed.memo = args.cron_name and place and fs.memo(("cron %s %s"):format(place, args.cron_name))
    return observed
  end,
  owns = owns,
  plan = function(args, seen)
    local lack = tables.lack(args, seen)
    if lack then
      return nil, lack
    end
    local store, job = tables.of(args), job_of(args, seen)
    local lines = assert(tables.read(args, seen, entries.wanted(job)))
    local fields = { target = "cron entry " .. (args.cron_name or args.command) }
    if not args.present then
      fields.before = entries.remove(lines, job)
      return fields.before and store.write(args, seen, lines, fields)
    end
    local changed, old = entries.ensure(lines, job)
    fields.expect = { memo = job.name and entries.fingerprint(job.when, job.command) }
    if not changed then
      return store.repair(args, seen, lines, fields)
    end
    fields.before, fields.after = old, job.when .. " " .. job.command
    fields.if_undone = "give each job, and each schedule of a command, its own `cron_name`"
    return store.write(args, seen, lines, fields)
  end,
  remember = function(args, seen)
    local job = args.present and args.cron_name and job_of(args, seen)
    return job and entries.fingerprint(job.when, job.command) or nil
  end,
}
