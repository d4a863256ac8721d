local tables = require "deploy.cron.tables"
local variables = require "deploy.cron.variables"

---@param args table
local function check(args)
  if not args.variable:find("^[%a_][%w_]*$") then
    refuse(("%q is not a variable's name, which holds only letters, digits and _"):format(args.variable))
  elseif args.cron_file and args.user then
    refuse("a variable in `cron_file` holds for the jobs of all users there; leave `user` out")
  elseif args.user and not args.user:find("^%S+$") then
    refuse("`user` must be one word")
  elseif not args.present then
    return
  elseif not args.value or args.value:find("[\r\n]") then
    refuse("crontab.variable needs a `value` of one line, unless `present = false`")
  elseif args.variable == "LOGNAME" or args.variable == "USER" then
    refuse(("cron sets %s itself; set it in the command"):format(args.variable))
  elseif args.variable == "PATH" and regex.test([[\$|(^|:)~]], args.value) then
    refuse("cron expands neither $ nor ~ in a variable; write each folder of PATH in full")
  end
end

return operation {
  summary = "Keep a variable such as `MAILTO` or `PATH` in a user's crontab or a file of `/etc/cron.d`, or out of it.",
  details = "It stands above the first job, so that it holds for them all. "
    .. "It is an error if several lines set it, and one of them to another value. "
    .. "For BusyBox's crond only `MAILTO` and `SHELL` are taken.",
  example = [[crontab.variable { variable = "MAILTO", value = "ops@example.org", cron_file = "backup" }]],
  subject = "variable",
  args = tables.args {
    variable = { "string", required = true, doc = "Its name." },
    value = { "string|integer", doc = "What the jobs get. cron expands nothing in it." },
    present = { "boolean", default = true, doc = "false removes it, whatever its value." },
    user = { "string", doc = "Whose crontab; by default the acting user's." },
  },
  prepare = function(args)
    args.value = args.value and tostring(args.value)
    check(args)
    tables.prepare(args)
  end,
  observe = tables.observe,
  owns = function(args, seen)
    return args.present
      and seen.crontab
      and seen.user ~= false
      and tables.resource(args, seen, {
        kind = "crontab.variable",
        id = args.variable,
        label = "cron variable " .. args.variable,
        exists = variables.remove(assert(tables.read(args, seen, variables.near(args.variable))), args.variable) ~= nil,
        args = { variable = args.variable, digest = hash.sha256(args.value) },
      })
  end,
  plan = function(args, seen)
    local lines, lack = tables.read(args, seen, variables.near(args.variable))
    if not lines then
      return nil, lack
    end
    local store, fields = tables.of(args), { target = "cron variable " .. args.variable }
    if not args.present then
      fields.before = variables.remove(lines, args.variable)
      return fields.before and store.write(args, seen, lines, fields)
    end
    local line = variables.line(args.variable, args.value, seen.crontab.kind)
    local changed, old = variables.ensure(lines, line, seen.crontab.kind)
    if not changed then
      return store.repair(args, seen, lines, fields)
    end
    fields.before, fields.after, fields.if_undone = old, line, "set it once, or give the jobs a `cron_file` each"
    fields.reason = old == line and "it does not reach every job" or nil
    return store.write(args, seen, lines, fields)
  end,
}
