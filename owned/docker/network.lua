local shared = require "deploy.containers.operations"

return operation {
  summary = "A container network. It stays while a container is on it.",
  args = shared.args { network = { "string", required = true }, id = { "string" }, pending = { "table" } },
  after = { "docker.container", "docker.compose" },
  observe = shared.observe_if_installed,
  steps = function(args, seen)
    local old = seen.networks and seen.networks[args.network]
    if not old then
      return nil
    elseif args.id and old.id ~= args.id and not args.pending then
      return nil, "it has been made anew since"
    end
    local members = shared.users(seen.containers, function(container)
      return container.networks[args.network]
    end)
    if members[1] then
      return nil, "it still has " .. table.concat(members, ", ")
    end
    return step("docker.network", { network = args.network, engine = args.engine, present = false })
  end,
}
