local folders = require "operations.runit._folders"

local link = operation { observe = folders.observe, owns = folders.owns, plan = folders.manage }

return folders.operation {
  summary = "Link a runit service into the supervised folder, or unlink it.",
  details = "It does not wait: runsvdir notices within five seconds. `runit.service` links and waits.",
  example = [[runit.manage { service = "nginx" }]],
  args = folders.args,
  steps = function(args)
    return step(link, args)
  end,
}
