return operation {
  summary = "A name of an address in a hosts file. The address's other names stay.",
  args = {
    path = { "path", required = true },
    ip = { "string", required = true },
    hostname = { "string", required = true },
  },
  steps = function(args)
    return step("server.etc_hosts", { path = args.path, ip = args.ip, hostnames = args.hostname, present = false })
  end,
}
