local crontab = require "operations.crontab.crontab"

return operation {
  summary = "Another name for `crontab.crontab`.",
  example = [[server.crontab { command = "/usr/local/bin/backup", special_time = "@daily" }]],
  subject = crontab.subject,
  args = crontab.args,
  prepare = crontab.prepare,
  observe = crontab.observe,
  owns = crontab.owns,
  plan = crontab.plan,
  remember = crontab.remember,
}
