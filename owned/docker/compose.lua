local down = require "deploy.containers.compose_down"
local shared = require "deploy.containers.operations"

return operation {
  summary = "The containers and networks of a Compose project. Volumes stay, as do services that it did not declare.",
  args = { project_name = { "string", required = true }, services = { "table" }, external_networks = { "table" } },
  observe = shared.observe_if_installed,
  steps = function(args, seen)
    if not seen.program then
      return nil
    end
    local model = { services = {}, inactive = {}, networks = {} }
    for _, name in ipairs(args.services) do
      model.services[name] = true
    end
    for _, name in ipairs(args.external_networks) do
      model.networks[name] = { external = true }
    end
    return down(args, { model = model, containers = seen.containers, networks = seen.networks })
  end,
}
