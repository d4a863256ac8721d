local folders = require "operations.runit._folders"

local wait = operation {
  observe = function(args)
    return { status = facts.runit.service(args.link) }
  end,
  plan = function(args, seen)
    if seen.status.supervised then
      return nil, args.service .. " is supervised"
    end
    return change.run {
      target = "wait for the runsv of " .. args.service,
      reason = "waited for runsv",
      run = sh(folders.AWAIT, args.link, args.timeout),
      changed_if = function()
        return false
      end,
    }
  end,
}

return folders.operation {
  summary = "Wait until runsv supervises a service that was just linked.",
  example = [[runit.wait_runsv { service = "nginx" }]],
  args = {
    service = folders.args.service,
    svdir = folders.args.svdir,
    timeout = { "integer", default = 10, doc = "Seconds to wait before failing." },
  },
  steps = function(args)
    return step(wait, args)
  end,
}
