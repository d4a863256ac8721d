local compose = require "deploy.tools.compose"
local down = require "deploy.containers.compose_down"
local network = require "operations.docker._network"
local project = require "deploy.containers.compose_project"
local shared = require "deploy.containers.operations"
local up = require "operations.docker._compose_up"
local words_of = require "deploy.commands.words"

-- Pulls or builds the images of some services. It is a change only if one of them is another afterwards.
local refresh_images = operation {
  observe = function(args)
    local images = {}
    for _, name in ipairs(args.services) do
      images[name] = facts.docker.image(args.model.services[name].image, "docker")
    end
    return { images = images }
  end,
  plan = function(args)
    local words = { args.verb, "--quiet", "--", table.unpack(args.services) }
    return change.run {
      target = args.verb .. " " .. table.concat(args.services, ", "),
      run = compose.command(args.directory, args.options, words),
      watch = true,
      stale = { facts.docker.image },
    }
  end,
}

---@param args table
---@return Step[]
local function image_steps(args)
  local due, steps = { pull = {}, build = {} }, {}
  for name, service in pairs(args.model.services) do
    if service.is_built and (args.build or service.pull_policy == "build") then
      table.insert(due.build, name)
    elseif not service.is_built and (args.pull or service.pull_policy) == "always" then
      table.insert(due.pull, name)
    end
  end
  for _, verb in ipairs { "pull", "build" } do
    steps[#steps + 1] = due[verb][1] and step(refresh_images, merge(args, { verb = verb, services = due[verb] }))
  end
  return steps
end

--- Older releases of Compose overlook a changed network.
---@param steps Step[]
---@param seen table
local function add_network_steps(steps, seen)
  for name, wanted in pairs(seen.model.networks) do
    local old = seen.networks[name]
    if wanted.external and not old then
      missing(("the external network %s does not exist"):format(name))
    end
    local is_own = old and not wanted.external and old.labels[compose.PROJECT] == seen.model.name
    if is_own and next((select(2, shared.differences(network.FLAGS, old, wanted)))) then
      -- With the old hash, a newer release would replace the network again.
      local labels = { [compose.HASH] = old.labels[compose.HASH] and "" }
      local settings = merge(wanted, { network = name, labels = labels, engine = "docker" })
      settings.external = nil
      steps[#steps + 1] = step("docker.network", settings)
    end
  end
end

--- Compose would go on with the old volume, and say nothing.
---@param seen table
local function check_volumes(seen)
  for name, wanted in pairs(seen.model.volumes) do
    local old = seen.volumes[name]
    if wanted.external and not old then
      missing(("the external volume %s does not exist"):format(name))
    end
    local differs = old and (wanted.driver or old.driver) ~= old.driver
    for key, value in pairs(old and wanted.options or {}) do
      differs = differs or value ~= old.options[key]
    end
    if differs and not wanted.external then
      refuse(("the volume %s cannot get its new driver or options in place; rename it, or remove it"):format(name))
    end
  end
end

--- The set of services that are meant to end.
---@param args table
---@param model table
---@return table<string, boolean>
local function jobs_of(args, model)
  local jobs = {}
  for _, name in ipairs(args.jobs or {}) do
    if not (model.services[name] or model.inactive[name]) then
      refuse(("`jobs` names %q, which is no service of the project %s"):format(name, model.name))
    end
    jobs[name] = model.services[name] and true
  end
  for name, service in pairs(model.services) do
    if service.has_provider then
      refuse(("the service %s has a `provider` and no container, so its state cannot be read"):format(name))
    end
    for other, condition in pairs(service.depends_on) do
      jobs[other] = jobs[other]
        or condition == "service_completed_successfully" and model.services[other] and true
        or nil
    end
  end
  return jobs
end

--- The project, after its volumes. Its removal cannot read the files, which may be gone or lack their variables.
---@param args table
---@param seen table
---@return Resource[]?
local function owns(args, seen)
  local model, list, services, networks = seen.model, {}, json.list(), json.list()
  if not (args.present and model) then
    return nil
  end
  for name, volume in pairs(model.volumes) do
    list[#list + 1] = not volume.external and shared.resource("volume", { volume = name, engine = "docker" }, seen)
      or nil
  end
  for name in pairs(model.services) do
    services[#services + 1] = name
  end
  for name, found in pairs(model.networks) do
    networks[#networks + 1] = found.external and name or nil
  end
  list[#list + 1] = {
    kind = "docker.compose",
    id = model.name,
    label = ("the project %s in %s"):format(model.name, args.project_directory),
    exists = next(project.members(model.name, seen.containers)) ~= nil,
    args = { project_name = model.name, services = services, external_networks = networks },
  }
  return list
end

return operation {
  summary = "Keep a Docker Compose project running as its files on the host describe, or remove it.",
  details = "A service is replaced if Compose's hash of its settings or its image differs, or if it lacks one of its "
    .. "networks or volumes. A stopped or missing container is started. One that dies fails the call, as for "
    .. "`docker.container`. No volume is removed without `remove_volumes`. Below a line that changes the project's "
    .. "folder or one of its files, the plan says `may-change`. The content of mounted files, configs and secrets is "
    .. "not compared: let a handler use `restarted` or `force_recreate`. Variables come from `_env` and `.env`. It "
    .. "needs Docker with the plugin of Compose 2 or later.",
  example = [[docker.compose { project_directory = "/srv/shop", _env = { DB_PASSWORD = secret.env "DB_PASSWORD" } }]],
  subject = "project_directory",
  args = {
    project_directory = { "path", required = true, doc = "The folder that holds `compose.yaml` or the like." },
    files = { "list", doc = "The Compose files in its place, each an absolute path or one from that folder." },
    project_name = { "string", doc = "By default the file's `name`, or else the folder's." },
    env_files = { "list", doc = "Files of variables in place of `.env`, in the same form as `files`." },
    profiles = { "list", doc = "The profiles to turn on. Services of the others are left as they are." },
    jobs = {
      "list",
      doc = "Services that are meant to end, besides those awaited with `service_completed_successfully`. They run "
        .. "whenever something changes, and must exit with 0.",
    },
    present = { "boolean", default = true, doc = "false removes its containers and networks, even without its files." },
    pull = {
      "string",
      choices = { "always", "missing", "never" },
      doc = "When to pull images. By default as each service's `pull_policy` says.",
    },
    build = { "boolean", default = false, doc = "Build on every run. Otherwise only an absent image is built." },
    restarted = { "boolean", default = false, doc = "Restart the services that this call does not start." },
    force_recreate = { "boolean", default = false, doc = "Make the containers anew on every run." },
    remove_orphans = { "boolean", default = true, doc = "Remove the containers of services that the files lack." },
    remove_volumes = { "boolean", default = false, doc = "With `present = false`, remove its volumes and their data." },
  },
  prepare = function(args, is_left_over)
    args.is_left_over = is_left_over and (args.restarted or args.force_recreate)
    args.project_directory = args.project_directory:gsub("(.)/+$", "%1")
    for _, key in ipairs { "files", "env_files", "profiles", "jobs" } do
      args[key] = args[key] and args[key][1] and words_of(args[key], key)
    end
    if args.project_name and not args.project_name:find("^[%l%d][%l%d_-]*$") then
      refuse("`project_name` must start with a small letter or digit, and have only those, `_` and `-`")
    elseif args.remove_volumes and args.present then
      refuse("`remove_volumes` needs `present = false`")
    elseif not args.present and (args.restarted or args.force_recreate or args.build) then
      refuse("`restarted`, `force_recreate` and `build` contradict `present = false`")
    end
  end,
  observe = project.observe,
  owns = owns,
  steps = function(args, seen)
    if args.is_left_over and not (seen.model and next(project.members(seen.model.name, seen.containers))) then
      return nil, "the project has been removed"
    elseif seen.model then
      project.refuse_namesake(args, seen)
    elseif args.present then
      missing(("the file %s does not exist"):format(project.absent_file(args, seen)))
    end
    if not args.present then
      return down(args, seen)
    end
    check_volumes(seen)
    local own = merge(args, {
      directory = project.directory(args, seen),
      options = project.options(args, seen),
      model = seen.model,
      is_job = jobs_of(args, seen.model),
    })
    local steps = image_steps(own)
    add_network_steps(steps, seen)
    steps[#steps + 1] = step(up, own)
    return steps
  end,
}
