local definition = require "operations.firewalld._definition"
local entry = require "operations.firewalld._entry"
local firewalld = require "deploy.tools.firewalld"

local in_zone = entry.step "service"

return operation {
  summary = "Keep a service allowed in a firewalld zone, or not.",
  details = entry.DETAILS
    .. " If the service's file in `/etc/firewalld/services` is new or has changed, the daemon is reloaded as by "
    .. "`firewalld.zone`.",
  example = [[firewalld.service { service = "https" }]],
  subject = "service",
  args = entry.args { service = { "string", required = true, doc = "Its name, as `--get-services` lists it." } },
  prepare = function(args)
    firewalld.check_name("service", args.service)
    entry.prepare(args, args.service)
  end,
  observe = entry.observe,
  owns = function(args, seen)
    return entry.resource("service", args, seen, "service " .. args.service)
  end,
  steps = function(args)
    local steps = { args.present and definition(args.service, args) or nil }
    steps[#steps + 1] = in_zone(args)
    return steps
  end,
}
