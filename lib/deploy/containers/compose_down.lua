-- Removes a Compose project by its labels, since its files may have changed or gone.

local compose = require "deploy.tools.compose"
local engine = require "deploy.tools.docker"
local project = require "deploy.containers.compose_project"
local shared = require "deploy.containers.operations"

local remove_containers = operation {
  observe = function()
    return { containers = facts.docker.containers("docker") }
  end,
  plan = function(args, seen)
    local changes = {}
    for _, name in ipairs(args.containers) do
      changes[#changes + 1] = seen.containers[name] and shared.remove_container({ engine = "docker" }, name) or nil
    end
    if changes[1] and args.services[1] then
      -- Compose stops each service before those that it depends on.
      local stop = compose.command("/", { project_name = args.project }, { "stop", "--", table.unpack(args.services) })
      changes[1].run = { stop, changes[1].run }
    end
    return changes
  end,
}

--- Without a file, only the containers tell which project a folder had.
---@param args table
---@param seen table
---@return string?
local function name_of(args, seen)
  if args.project_name or seen.model then
    return args.project_name or seen.model.name
  end
  local name
  for _, container in pairs(seen.containers) do
    name = project.is_from_here(container, args, seen) and container.labels[compose.PROJECT] or name
  end
  for _, container in pairs(name and seen.containers or {}) do
    if project.is_from_here(container, args, seen) ~= (container.labels[compose.PROJECT] == name) then
      refuse(("the containers do not tell which project %s had; give `project_name`"):format(args.project_directory))
    end
  end
  if not name and args.remove_volumes then
    refuse(("%s has no project that could name its volumes; give `project_name`"):format(args.project_directory))
  end
  return name
end

--- The project's own networks or volumes. One that it made and now calls external is no longer its own.
---@param kind "networks"|"volumes"
---@param name string
---@param seen table
---@return string[]
local function made_by(kind, name, seen)
  local names = {}
  for key, found in pairs(seen[kind]) do
    local declared = seen.model and seen.model[kind][key] or {}
    names[#names + 1] = found.labels[compose.PROJECT] == name and not declared.external and key or nil
  end
  return names
end

---@param args table
---@param seen table
---@return Step[]? steps
---@return string? reason
return function(args, seen)
  local name = name_of(args, seen)
  if not name then
    return nil, "no project was started from this folder"
  end
  local model, going, services, staying = seen.model, {}, {}, {}
  local volumes = args.remove_volumes and made_by("volumes", name, seen) or {}
  for key, container in pairs(seen.containers) do
    local service = container.labels[compose.SERVICE]
    local is_orphan = model and not model.services[service] and not model.inactive[service]
    if container.labels[compose.PROJECT] == name and (args.remove_orphans or not is_orphan) then
      going[#going + 1] = key
      for _, volume in pairs(args.remove_volumes and container.anonymous_volumes or {}) do
        volumes[#volumes + 1] = volume
      end
    else
      staying[key] = container
    end
  end
  for service, members in pairs(project.members(name, seen.containers)) do
    services[#services + 1] = not staying[members[1]] and service or nil
  end
  local steps = { step(remove_containers, { project = name, containers = going, services = services }) }
  for _, network in ipairs(made_by("networks", name, seen)) do
    local users = shared.users(staying, function(container)
      return container.networks[network]
    end)
    if not users[1] then
      steps[#steps + 1] = step("docker.network", { network = network, present = false, engine = "docker" })
    end
  end
  for _, volume in ipairs(volumes) do
    local user = shared.volume_users(staying, volume)[1]
    if not user then
      steps[#steps + 1] = step("docker.volume", { volume = volume, present = false, engine = "docker" })
    elseif not engine.is_anonymous(volume) then
      refuse(("the container %s uses the volume %s too; remove it first"):format(user, volume))
    end
  end
  return steps
end
