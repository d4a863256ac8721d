local network = require "operations.docker._network"
local shared = require "deploy.containers.operations"

return operation {
  summary = "Keep a container network, or remove it.",
  details = "A setting that differs plans a `replace`: its containers keep running, and are connected to the new "
    .. "network with their aliases. A setting that is not given stays. Only one subnet is kept. Podman has no "
    .. "`aux_addresses`, `ipam_opts`, `scope`, `attachable` or `ingress`.",
  example = [[docker.network { network = "backend", subnet = "10.20.0.0/24", internal = true }]],
  subject = "network",
  args = shared.args {
    network = { "string", required = true, doc = "Its name." },
    present = { "boolean", default = true, doc = "false removes it." },
    force = { "boolean", default = false, doc = "With `present = false`, disconnect its containers first." },
    driver = { "string", doc = "By default `bridge`." },
    subnet = { "string", doc = "Such as `10.20.0.0/24`." },
    gateway = { "string", doc = "Its gateway in `subnet`." },
    ip_range = { "string", doc = "The part of `subnet` that containers get addresses from." },
    aux_addresses = { "table|string", doc = "Addresses to keep free: a map, or a list of `NAME=address`." },
    ipam_driver = { "string", doc = "What hands out addresses." },
    ipam_opts = { "table|string", doc = "Its options: a map, or a list of `NAME=value`." },
    scope = { "string", doc = "`local` or `swarm`." },
    internal = { "boolean", doc = "Whether it has no route to the outside." },
    attachable = { "boolean", doc = "Whether plain containers may join a swarm network." },
    ingress = { "boolean", doc = "Whether it is a swarm's routing mesh." },
    opts = { "table|string", doc = "The driver's options, as `ipam_opts`." },
    labels = { "table|string", doc = "In the same form. Others are left." },
  },
  prepare = function(args)
    shared.check_name(args, "network")
    for _, key in ipairs { "aux_addresses", "ipam_opts", "opts", "labels" } do
      shared.to_map(args, key)
    end
    if (args.gateway or args.ip_range) and not args.subnet then
      refuse("`gateway` and `ip_range` need `subnet`")
    end
  end,
  observe = function(args, seen)
    local old = seen.networks and seen.networks[args.network]
    local goes = old and (not args.present or next((select(2, shared.differences(network.FLAGS, old, args)))))
    local containers = goes and facts.docker.containers(args.engine)
    return { networks = facts.docker.networks(args.engine), containers = containers, place = shared.place(args) }
  end,
  owns = function(args, seen)
    return args.present and shared.resource("network", args, seen)
  end,
  exists = function(args, seen)
    return seen.networks[args.network]
  end,
  plan = function(args, seen)
    local old = seen.networks[args.network]
    local _, after = shared.differences(network.FLAGS, old or {}, args)
    if not old then
      return args.present and network.create(args, after)
    elseif args.present and not next(after) then
      return nil
    end
    local members = shared.users(seen.containers, function(container)
      return container.networks[args.network]
    end)
    if args.present then
      return network.replace(args, seen, members)
    elseif #members > 0 and not args.force then
      local names = table.concat(members, ", ")
      refuse(("the network %s still has %s; set `force = true` to disconnect"):format(args.network, names))
    end
    return network.remove(args, members)
  end,
}
