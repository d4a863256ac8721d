-- Brings a Compose project's containers in line with its files, which `args.model` describes.

local compose = require "deploy.tools.compose"
local engine = require "deploy.tools.docker"
local project = require "deploy.containers.compose_project"
local recheck = require "deploy.services.recheck"
local service = require "operations.docker._compose_service"
local shared = require "deploy.containers.operations"

local DOCKER = { engine = "docker" }
local AWAIT = 'ids=$(compose ps --all --quiet -- "$@") || exit; [ -z "$ids" ] || "$engine" wait $ids >/dev/null'

--- The closer hashes, which cost two more calls of Compose, and so are asked for only if a label differs.
---@param args table
---@param containers table<string, table>
---@return Fact?
local function hashes_fact(args, containers)
  local members, ids, differs = project.members(args.model.name, containers), {}, false
  for name, wanted in pairs(args.model.services) do
    for _, member in ipairs(members[name] or {}) do
      differs = differs or containers[member].labels[compose.HASH] ~= wanted.hash
    end
    for _, other in ipairs(wanted.shares) do
      local id = members[other] and containers[members[other][1]].id
      ids[other] = not is_unknown(id) and id or nil
    end
  end
  return differs and facts.docker.compose_hashes(args.directory, args.options, ids) or nil
end

---@param args table
---@param seen table
---@return table<string, ServiceView>
local function views_of(args, seen)
  local views, members = {}, project.members(args.model.name, seen.containers)
  for name, wanted in pairs(args.model.services) do
    views[name] = {
      name = name,
      wanted = wanted,
      containers = {},
      hash = seen.hashes and seen.hashes[name] or nil,
      image = seen.images[wanted.image],
      is_job = args.is_job[name] or false,
      networks = seen.networks,
    }
    for _, member in ipairs(members[name] or {}) do
      views[name].containers[member] = seen.containers[member]
    end
  end
  return views
end

--- The images, networks and volumes that `up` will make.
---@param args table
---@param seen table
---@return Change[]
local function supplies(args, seen)
  local changes, images = {}, {}
  for _, wanted in pairs(args.model.services) do
    if not seen.images[wanted.image] and not wanted.is_built and (args.pull or wanted.pull_policy) == "never" then
      missing(("the image %s is absent, and is never to be pulled"):format(wanted.image))
    end
    images[wanted.image] = wanted.replicas > 0 and {} or images[wanted.image]
  end
  for kind, all in pairs { image = images, network = args.model.networks, volume = args.model.volumes } do
    for name in pairs(all) do
      changes[#changes + 1] = not seen[kind .. "s"][name] and change.create { target = kind .. " " .. name } or nil
    end
  end
  return changes
end

--- What a service's containers are like once it has been brought up.
---@param args table
---@param view ServiceView
---@return table<string, table>
local function foreseen_containers(args, view)
  local wanted, containers = view.wanted, {}
  for number = 1, wanted.replicas do
    local made = {
      id = unknown(),
      state = view.is_job and "exited" or "running",
      exit_code = 0,
      image = wanted.image,
      image_id = view.image and view.image.id,
      labels = {
        [compose.PROJECT] = args.model.name,
        [compose.SERVICE] = view.name,
        [compose.HASH] = wanted.hash,
        [compose.FOLDER] = args.directory,
      },
      settings = {},
      env = {},
      networks = {},
      volumes = wanted.volumes,
      anonymous_volumes = {},
    }
    for _, network in ipairs(wanted.networks) do
      made.networks[network] = { address = unknown(), aliases = {} }
    end
    containers[wanted.container_name or ("%s-%s-%d"):format(args.model.name, view.name, number)] = made
  end
  return containers
end

---@param args table
---@param seen table
---@param changed ServiceView[]
---@param orphans string[]
---@return table
local function expect(args, seen, changed, orphans)
  local labels, made = { [compose.PROJECT] = args.model.name }, {}
  local image = { id = unknown(), tags = {}, labels = {} }
  local pulled = {}
  for name, found in pairs(seen.images) do
    pulled[#pulled + 1] = not found and name or nil
  end
  for _, view in ipairs(changed) do
    made = merge(made, foreseen_containers(args, merge(view, { image = view.image or image })))
  end
  local expected = shared.naming(DOCKER, pulled, image)
  expected[facts.docker.containers] = shared.editing(DOCKER, function(containers)
    for _, name in ipairs(orphans) do
      containers[name] = nil
    end
    for _, view in ipairs(changed) do
      for name in pairs(view.containers) do
        containers[name] = nil
      end
    end
    for name, container in pairs(made) do
      containers[name] = container
    end
  end)
  for kind, defaults in pairs { networks = { driver = "bridge", opts = {} }, volumes = { driver = "local" } } do
    expected[facts.docker[kind]] = shared.editing(DOCKER, function(all)
      for name, wanted in pairs(args.model[kind]) do
        all[name] = all[name] or merge(defaults, wanted, { labels = labels })
      end
    end)
  end
  return expected
end

--- Compose makes these anew or restarts them along with the service, as its release and `depends_on` have it.
---@param args table
---@param name string
---@return string
local function dependents_note(args, name)
  local names = {}
  for other, wanted in pairs(args.model.services) do
    names[#names + 1] = wanted.depends_on[name] and other or nil
  end
  return names[1] and "; Compose may also restart or replace what depends on it: " .. table.concat(names, ", ") or ""
end

---@class ComposeWork
---@field changes Change[]
---@field changed ServiceView[]
---@field forced string[] Services.
---@field restarts string[] Services.
---@field paused string[] Containers.
---@field orphans string[] Containers.
---@field needs_up boolean?

---@param args table
---@param seen table
---@return ComposeWork
local function survey(args, seen)
  ---@type ComposeWork
  local work = { changes = supplies(args, seen), changed = {}, forced = {}, restarts = {}, paused = {}, orphans = {} }
  local changes, idle = work.changes, {}
  for name, members in pairs(args.remove_orphans and project.members(args.model.name, seen.containers) or {}) do
    if not args.model.services[name] and not args.model.inactive[name] then
      changes[#changes + 1] =
        change.delete { target = "service " .. name, reason = "the files no longer have " .. name }
      table.move(members, 1, #members, #work.orphans + 1, work.orphans)
    end
  end
  for name, view in pairs(views_of(args, seen)) do
    local due, is_forced = service.change(view)
    if due and due.reason then
      due.reason = due.reason .. dependents_note(args, name)
    elseif not due and args.force_recreate and next(view.containers) then
      due = change.run { target = "recreate " .. name, surely = true }
    end
    for member, container in pairs(view.containers) do
      work.paused[#work.paused + 1] = container.state == "paused" and member or nil
    end
    changes[#changes + 1], work.changed[#work.changed + 1] = due, due and view
    work.forced[#work.forced + 1] = is_forced and not args.force_recreate and name or nil
    idle[name] = not due and next(view.containers) ~= nil or nil
  end
  work.needs_up = changes[1] ~= nil
  for name in pairs(idle) do
    if args.is_job[name] and work.needs_up then
      changes[#changes + 1] = change.run { target = "run " .. name, reason = "Compose runs a job at every `up`" }
    elseif not args.is_job[name] and (args.restarted or seen.has_looped[name]) then
      local reason = args.restarted and "a restart was asked for" or recheck.RESTART_REASON
      changes[#changes + 1] = change.run { target = "restart " .. name, reason = reason, surely = true }
      work.restarts[#work.restarts + 1] = name
    end
  end
  return work
end

---@param args table
---@param work ComposeWork
---@return Command[]
local function commands(args, work)
  local run, jobs = {}, {}
  ---@param words string[]
  ---@param services string[]?
  local function add(words, services)
    table.move(services or {}, 1, #(services or {}), #words + 1, words)
    run[#run + 1] = compose.command(args.directory, args.options, words)
  end
  local up = { "up", "--detach", "--quiet-pull" }
  shared.add_option(up, "--pull", args.pull ~= "always" and args.pull)
  shared.add_option(up, "--force-recreate", args.force_recreate)
  up[#up + 1] = "--remove-orphans=" .. tostring(args.remove_orphans)
  run[1] = work.paused[1] and engine.command("docker", { "unpause", table.unpack(work.paused) })
  if work.forced[1] then
    add({ table.unpack(up) }, { "--no-start", "--force-recreate", "--", table.unpack(work.forced) })
  end
  if work.needs_up then
    add(up)
    for name in pairs(args.is_job) do
      jobs[#jobs + 1] = name
    end
    run[#run + 1] = jobs[1] and compose.script(args.directory, args.options, AWAIT, table.unpack(jobs))
  end
  if work.restarts[1] then
    add({ "restart", "--" }, work.restarts)
  end
  return run
end

return operation {
  observe = function(args, seen)
    local observed = {
      containers = facts.docker.containers("docker"),
      networks = facts.docker.networks("docker"),
      volumes = facts.docker.volumes("docker"),
      hashes = seen.containers and hashes_fact(args, seen.containers),
      images = {},
      has_looped = {},
    }
    for name, wanted in pairs(args.model.services) do
      observed.images[wanted.image] = facts.docker.image(wanted.image, "docker")
      observed.has_looped[name] = service.memo(args.model.name, name)
    end
    return observed
  end,
  plan = function(args, seen)
    local work = survey(args, seen)
    local last = work.changes[#work.changes]
    if not last then
      return nil, "its containers are as the files describe"
    end
    local expected, rechecks = expect(args, seen, work.changed, work.orphans), {}
    for name in pairs(args.model.services) do
      rechecks[#rechecks + 1] = service.recheck(args, name, work.needs_up and "start" or "restart")
      if seen.has_looped[name] then
        expected[rechecks[#rechecks].memo] = false
      end
    end
    last.run, last.expect, last.recheck, last.stale = commands(args, work), expected, rechecks, { everything }
    return work.changes
  end,
}
