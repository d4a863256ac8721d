local shared = require "operations.ufw._change"

return operation {
  summary = "Disable ufw, and give it back the rules and policies that it was installed with.",
  details = "It runs every time. ufw keeps the old files of rules in `/etc/ufw`, with the time in their names.",
  example = [[ufw.reset {}]],
  observe = function()
    return { state = facts.ufw.state() }
  end,
  plan = function(_, seen)
    shared.require_ufw(seen)
    return change.run { target = "reset ufw", run = { "ufw", "--force", "reset" }, surely = true }
  end,
}
