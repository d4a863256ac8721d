local entry = require "operations.firewalld._entry"
local entries = require "deploy.firewalld.entries"

return entry.operation("source", {
  summary = "Keep packets from an address in a firewalld zone, or not.",
  details = entry.DETAILS .. " A source that is in another zone is moved.",
  example = [[firewalld.source { source = "10.0.0.0/8", zone = "internal" }]],
  subject = "source",
  args = {
    source = { "string", required = true, doc = 'An address or a network, a MAC address, or "ipset:NAME".' },
  },
  prepare = function(args)
    if not entries.canonical_source(args.source) then
      refuse(
        ('%q is not an address, a network such as "10.0.0.0/8", a MAC address or "ipset:NAME"'):format(args.source)
      )
    end
    entry.prepare(args, args.source)
  end,
})
