local edit = require "deploy.files.edit"
local rewriting = require "deploy.files.rewriting"
local tables = require "deploy.cron.tables"

--- Only these are shown, since the other jobs may hold passwords.
---@param lines Lines
---@param others Lines
---@return string?
local function lines_not_in(lines, others)
  local counts, only = {}, {}
  for _, line in ipairs(others) do
    counts[line] = (counts[line] or 0) + 1
  end
  for _, line in ipairs(lines) do
    counts[line] = (counts[line] or 0) - 1
    only[#only + 1] = counts[line] < 0 and line or nil
  end
  return only[1] and table.concat(only, "\n")
end

return operation {
  summary = "Keep a user's crontab as a function of yours makes it from its present text.",
  details = '`edit` gets the text, which is "" if there is no crontab, and then `with`. It returns the new text, or '
    .. "nil for no change, and must depend on its arguments alone. The text is installed as it is, so a `%` in a "
    .. "command is a line break to cron. For one entry, use `crontab.crontab`. The result has the crontab's `sha256`.",
  example = [[crontab.edit { user = "app", edit = function(text) return (text:gsub("/opt/old/", "/opt/new/")) end }]],
  subject = function(args)
    return args.user and args.user .. "'s crontab" or "the crontab"
  end,
  args = merge(rewriting.args, { user = { "string", doc = "Whose crontab; by default the acting user's." } }),
  observe = tables.observe,
  plan = function(args, seen)
    local call = { user = args.user, present = true }
    local old = assert(tables.read(call, seen))
    local text, repeats = rewriting.apply(args, seen.crontab.text, "the crontab")
    if text == false then
      refuse('`edit` returned false; for an empty crontab, return ""')
    elseif not text or text == seen.crontab.text then
      return nil
    end
    local new = edit.split(text --[[@as string]])
    local fields = { target = "crontab", before = lines_not_in(old, new), after = lines_not_in(new, old) }
    local planned = tables.of(call).write(call, seen, new, fields)
    if repeats then
      local run, expect = planned.run, planned.expect
      return change.run { target = planned.target, run = run, expect = expect, stale = {}, reason = rewriting.REPEATS }
    end
    return planned
  end,
  results = {
    sha256 = function(_, seen)
      return seen.crontab and hash.sha256(seen.crontab.text) or nil
    end,
  },
}
