local entry = require "operations.firewalld._entry"

return entry.operation("masquerade", {
  summary = "Keep IPv4 masquerading on or off for what leaves through a firewalld zone.",
  details = entry.DETAILS .. " The daemon turns on `net.ipv4.ip_forward` for it, and does not turn that off again.",
  example = [[firewalld.masquerade { zone = "public" }]],
  subject = "zone",
  prepare = function(args)
    entry.prepare(args)
  end,
})
