local entry = require "operations.firewalld._entry"
local ports = require "deploy.network.ports"

-- An `owned` block owns each port of a short range, so that it can close some when the range shrinks.
local MOST_OWNED_SINGLY = 32

return entry.operation("port", {
  summary = "Keep a port or a range of ports open in a firewalld zone, or not.",
  details = entry.DETAILS
    .. " A port within a listed range counts as open, and `present = false` cuts it out of the range. "
    .. "A service or a rich rule may still allow it.",
  example = [[firewalld.port { port = 8443 }]],
  subject = "port",
  args = {
    port = {
      "integer|string",
      required = true,
      doc = 'A number, or a range such as "6000-6010". It may end in "/udp".',
    },
    protocol = { "string", choices = ports.PROTOCOLS, doc = 'By default the one in `port`, or else "tcp".' },
  },
  prepare = function(args)
    local range, protocol = tostring(args.port):match("^(.*)/(.*)$")
    if protocol and (protocol ~= (args.protocol or protocol) or not ports.is_protocol(protocol)) then
      refuse(("`port` ends in %q, which must be %s"):format(protocol, args.protocol or "tcp, udp, sctp or dccp"))
    end
    args.protocol = protocol or args.protocol or "tcp"
    args.first, args.last = ports.checked("port", range or args.port)
    entry.prepare(args, ports.spell(args.first, args.last) .. "/" .. args.protocol)
  end,
  owns = function(args, seen)
    if args.first == args.last or args.last - args.first >= MOST_OWNED_SINGLY then
      return entry.resource("port", args, seen, "port " .. args.port)
    end
    local resources = {}
    for port = args.first, args.last do
      local one = merge(args, { value = port .. "/" .. args.protocol })
      resources[#resources + 1] = entry.resource("port", one, seen, ("port %d of %s"):format(port, args.port))
    end
    return resources
  end,
})
