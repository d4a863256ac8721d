-- The table that a call edits: a user's crontab, or a file in /etc/cron.d. Both kinds have the same functions.
local crontab = require "deploy.tools.crontab"
local edit = require "deploy.files.edit"
local encoding = require "deploy.files.encoding"
local paths = require "deploy.files.paths"
local revisions = require "deploy.files.revisions"
local schedule = require "deploy.cron.schedule"
local variables = require "deploy.cron.variables"

local of_user, in_folder, tables = {}, {}, {}

local FOLDER = "/etc/cron.d"
local NEEDED_MODE, ALLOWED_MODE = tonumber("400", 8), tonumber("644", 8)
-- Debian's cron passes over a whole file that has a longer command.
local LONGEST_COMMAND = 998

-- crontab has no lock to take, so the look comes as close before the write as it can.
local SWAP = crontab.PRELUDE
  .. [[now=$(list && echo .) || exit
case $(printf %s "${now%.}" | sha256sum) in "$2"*) tab -;; *) echo "the crontab of $user"; exit 75;; esac]]

--- cron ignores a last line that has no newline.
---@param lines Lines
---@return string
local function text_of(lines)
  local text = edit.join(lines)
  return (text == "" or text:sub(-1) == "\n") and text or text .. "\n"
end

---@param _ table
---@param seen table
---@return string
function of_user.text(_, seen)
  return seen.crontab.text
end

--- The change that has the table hold `lines`.
---@param args table
---@param seen table
---@param lines Lines
---@param fields Change Its `target` is what changes in the table.
---@return Change?
function of_user.write(args, seen, lines, fields)
  local old, text = seen.crontab, text_of(lines)
  local run = sh(SWAP, args.user or "", hash.sha256(old.text))
  run.stdin, run.conflict_code, run.label = text, 75, ("crontab -u %s -"):format(old.user)
  fields.target, fields.run, fields.stale = ("%s's %s"):format(old.user, fields.target), run, {}
  fields.expect = fields.expect or {}
  local user, text_after = old.user, revisions.keep("the crontab of " .. old.user, old.text, text)
  local function update(other)
    if other and other.user == user then
      other.text, other.owner = text_after(), nil
    end
    return other
  end
  fields.expect[facts.crontab.crontab] = { update = update, about = { user } }
  local is_new = fields.after and not fields.before
  return (not args.present and change.delete or is_new and change.create or change.update)(fields)
end

--- cron passes over a crontab once its user is made again or renumbered. BusyBox reads only root's.
---@param args table
---@param seen table
---@param lines Lines
---@param fields Change
---@return Change?
function of_user.repair(args, seen, lines, fields)
  local owner, uid = seen.crontab.owner or 0, seen.crontab.kind == "busybox" and 0 or seen.user and seen.user.uid
  if uid and owner ~= 0 and owner ~= uid then
    fields.reason = ("the crontab belongs to the id %d, so cron ignores it"):format(owner)
    fields.maybe = is_unknown(uid) and "the new user may get the id that its crontab has"
    return of_user.write(args, seen, lines, fields)
  end
end

---@param args table
---@param seen table
---@return string
function in_folder.text(args, seen)
  local file = seen.at.target
  if file.type and file.type ~= "file" then
    refuse(("%s is a %s, not a file"):format(args.path, file.type))
  end
  encoding.check(args.path, file.content or "")
  return file.content or ""
end

--- Why Debian's cron would pass over a file with this text.
---@param path string
---@param text string
---@return string?
local function fault_in(path, text)
  for index, line in ipairs(edit.split(text)) do
    local _, command = schedule.split(line, true)
    if not (command or variables.split(line) or line:find("^%s*#") or line:find("^%s*$")) then
      local why = "cron ignores all of %s, since line %d is no variable, or job with a user; %s"
      return why:format(path, index, line:find("^\xEF\xBB\xBF") and "remove its byte order mark" or "mend that first")
    elseif command and #command > LONGEST_COMMAND then
      local why = "cron would ignore all of %s for a command of over %d bytes; put that in a script"
      return why:format(path, LONGEST_COMMAND)
    end
  end
end

--- The last text of each file that had no fault, so that the next call need check only the lines that it adds.
---@type table<string, string>
local faultless = {}

--- Refuses a file that cron would pass over. There is no program that checks one, as crontab does a user's.
---@param args table
---@param seen table
---@param text string
local function check_is_read(args, seen, text)
  local link, kind = seen.at.entry, seen.crontab.kind
  if kind == "busybox" then
    refuse(("BusyBox's crond does not read %s; leave `cron_file` out, for the user's crontab"):format(FOLDER))
  elseif link.missing_parents[1] then
    missing(FOLDER .. " does not exist; it comes with cron")
  elseif (seen.at.target.links or 1) > 1 or link.type == "link" and link.uid ~= 0 then
    refuse(("cron ignores %s, which has a hard link or is a link of another user; remove it first"):format(args.path))
  elseif kind == "vixie" then
    local known = faultless[args.path] or ""
    if fault_in(args.path, text:sub(1, #known) == known and text:sub(#known + 1) or text) then
      refuse(assert(fault_in(args.path, text)))
    end
    faultless[args.path] = text
  end
end

--- cron reads only a file of root's that nobody else can write, and cronie none that can be run.
---@param args table
---@param seen table
---@param lines Lines
---@param fields Change
---@return Change?
function in_folder.write(args, seen, lines, fields)
  local text = text_of(lines)
  local file, content, wanted = seen.at.target, fs.content(text), {}
  if args.present then
    check_is_read(args, seen, text)
    local mode = file.mode and file.mode & ALLOWED_MODE | NEEDED_MODE or content.private and NEEDED_MODE or ALLOWED_MODE
    wanted = { user = 0, mode = ("%o"):format(mode) }
  elseif seen.at.entry.type == "file" and not text:find("%S") then
    return (paths.remove(args.path, seen.at.entry, "file", {}))
  end
  local planned = paths.file(args.path, seen.at, content, wanted, seen)
  if planned then
    planned.if_undone, planned.expect = fields.if_undone, fields.expect
  end
  return planned
end

in_folder.repair = in_folder.write

--- The arguments that choose the table, with an operation's `own`.
---@param own table<string, Argument>
---@return table<string, Argument>
function tables.args(own)
  own.cron_file = {
    "string",
    doc = "A file in `/etc/cron.d`, in place of a user's crontab. cron reads only names of letters, digits, `_` and "
      .. "`-`. The file is kept root's and closed to other writers, and goes with its last line.",
  }
  return own
end

--- Sets `args.path` for a file in /etc/cron.d.
---@param args table
function tables.prepare(args)
  if args.cron_file then
    local name = args.cron_file:match("^/etc/cron%.d/(.*)$") or args.cron_file
    if not name:find("^[%w_-]+$") then
      refuse(("cron would not read %q: `cron_file` is a name of letters, digits, _ and -"):format(args.cron_file))
    end
    args.path = paths.join(FOLDER, name)
  end
end

---@param args table
---@return table
function tables.observe(args)
  return {
    crontab = facts.crontab.crontab(not args.path and args.user or nil),
    user = args.user and facts.server.user(args.user),
    at = args.path and paths.look(args.path, "content"),
  }
end

--- Why there is nothing to remove.
---@param args table
---@param seen table
---@return string?
function tables.lack(args, seen)
  local lack = not seen.crontab and "cron is not installed"
    or seen.user == false and ("the user %s does not exist"):format(args.user)
  return lack and (args.present and missing(lack) or not args.path and lack) or nil
end

--- The table's lines; or nil and its `lack`.
---@param args table
---@param seen table
---@param wanted WantedLines?
---@return Lines?
---@return string?
function tables.read(args, seen, wanted)
  local lack = tables.lack(args, seen)
  if lack then
    return nil, lack
  end
  local lines = edit.split(tables.of(args).text(args, seen), wanted)
  -- To cron, a carriage return is part of the command.
  lines.newline = "\n"
  return lines
end

--- For `owns`: a part of the table, from its `kind`, `exists`, and its `id`, `replaces`, `label` and `args` there.
---@param args table
---@param seen table
---@param part Resource
---@return Resource
function tables.resource(args, seen, part)
  local place = args.path or seen.crontab.user
  part.id, part.replaces = place .. " " .. part.id, part.replaces and place .. " " .. part.replaces
  part.label = ("%s's %s"):format(place, part.label)
  part.args = merge(part.args, { path = args.path, user = not args.path and place or nil })
  return part
end

--- Its `write`, and its `repair` for a table whose lines are right.
---@param args table
---@return table
function tables.of(args)
  return args.path and in_folder or of_user
end

return tables
