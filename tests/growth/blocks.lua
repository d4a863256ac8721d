-- What surrounds calls, whatever their operation.
return {
  run = "slow",
  {
    [[files.put { dest = "/srv/" .. n, content = "x", _notify = handler("h" .. n, function()
      server.shell { commands = "true" }
    end) }]],
    name = "with a handler each",
  },
  {
    [[files.put { dest = "/srv/" .. n, content = "x", _notify = reload }]],
    name = "with one handler",
    within = [[local reload = handler("reload", function() server.shell { commands = "true" } end) ...]],
  },
  {
    [[files.file { path = "/srv/" .. n, touch = files.put { dest = "/opt/" .. n, content = "x" }.changed }]],
    name = "after reading a result",
  },
  {
    within = [[owned("app", function() ... end)]],
    name = "owned",
    [[files.put { dest = "/srv/" .. n, content = "x" }]],
    {
      [[files.line { path = "/srv/list", line = "entry " .. n }]],
      long = true,
    },
    [[server.user { user = "user" .. n }]],
    [[crontab.crontab { command = "/bin/job " .. n, cron_name = "job" .. n }]],
  },
}
