local entry = require "operations.firewalld._entry"

return entry.operation("interface", {
  summary = "Keep a network interface in a firewalld zone, or not.",
  details = entry.DETAILS
    .. " An interface that is in another zone is moved. One that is in none is treated as the default zone says.",
  example = [[firewalld.interface { interface = "eth1", zone = "internal" }]],
  subject = "interface",
  args = { interface = { "string", required = true, doc = "Its name. It need not exist yet." } },
  prepare = function(args)
    if not args.interface:find("^[%w_][%w_.:@+-]*$") or #args.interface > 15 then
      refuse(
        ("%q is not the name of an interface, which has up to 15 letters, digits and _.:@+-"):format(args.interface)
      )
    end
    entry.prepare(args, args.interface)
  end,
})
