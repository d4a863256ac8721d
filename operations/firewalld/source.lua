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
    local canonical = entries.canonical_source(args.source)
    if not canonical then
      refuse(
        ('%q is not an address, a network such as "10.0.0.0/8", a MAC address or "ipset:NAME"'):format(args.source)
      )
    end
    -- The daemon cannot remove a MAC address that it has read from a file in small letters.
    entry.prepare(args, args.source:upper() == canonical and canonical or args.source)
  end,
})
