-- How the containers of one Compose service differ from its description.

local compose = require "deploy.tools.compose"
local health = require "operations.docker._health"
local recheck = require "deploy.services.recheck"
local shared = require "deploy.containers.operations"

local service = {}

---@class ServiceView
---@field name string
---@field wanted table From `facts.docker.compose`.
---@field containers table<string, table> Those that it has.
---@field hash string? From `facts.docker.compose_hashes`.
---@field image table|false
---@field is_job boolean
---@field networks table<string, table> All the host's.

---@param view ServiceView
---@param container table
---@return boolean
local function has_settings(view, container)
  local label = container.labels[compose.HASH]
  return label ~= nil and (label == view.wanted.hash or label == view.hash)
end

--- Why a container must be made anew although its hash is right. Not every release of Compose sees these.
---@param view ServiceView
---@param container table
---@return string?
local function flaw(view, container)
  if view.image and view.image.id ~= container.image_id then
    return view.wanted.image .. " is another image now"
  end
  for _, network in ipairs(view.wanted.networks) do
    if not (container.networks[network] and view.networks[network]) then
      return ("%s is not on the network %s"):format(view.name, network)
    end
  end
  for _, volume in ipairs(view.wanted.volumes) do
    if not shared.volume_users({ [view.name] = container }, volume)[1] then
      return ("%s lacks the volume %s"):format(view.name, volume)
    end
  end
  return (container.state == "dead" or container.state == "removing") and view.name .. " is " .. container.state or nil
end

---@param view ServiceView
---@param container table
---@return boolean
local function is_well(view, container)
  return container.state == "running" or view.is_job and container.state == "exited" and container.exit_code == 0
end

--- The change that the service needs, without its commands.
---@param view ServiceView
---@return Change?
---@return boolean? is_forced Compose must be told to make it anew.
function service.change(view)
  local count, outdated, reason, state = 0, nil, nil, nil
  for _, container in pairs(view.containers) do
    count = count + 1
    outdated = not has_settings(view, container) and container or outdated
    reason = reason or has_settings(view, container) and flaw(view, container) or nil
    state = not is_well(view, container) and container.state or state
  end
  local wanted, fields = view.wanted, { target = "service " .. view.name, before = {}, after = {} }
  if count ~= wanted.replicas and count + wanted.replicas > 1 then
    fields.before.containers, fields.after.containers = count > 0 and count or nil, wanted.replicas
  end
  if count == 0 then
    fields.before, fields.after.image = nil, wanted.image
    return wanted.replicas > 0 and change.create(fields) or nil
  elseif wanted.replicas == 0 then
    return change.delete { target = fields.target, reason = view.name .. " is scaled to 0" }
  elseif outdated or reason then
    if outdated and outdated.image ~= wanted.image then
      fields.before.image, fields.after.image = outdated.image, wanted.image
    end
    fields.reason = reason or ("the settings of %s differ"):format(view.name)
    fields.maybe = not outdated and view.image and is_unknown(view.image.id) and "an earlier step decides its image"
    fields.before, fields.after = next(fields.before) and fields.before, next(fields.after) and fields.after
    return change.replace(fields), reason ~= nil
  elseif state then
    fields.before.state, fields.after.state = state, view.is_job and "completed" or "running"
  end
  return next(fields.after) and change.update(fields) or nil
end

---@param project string
---@param name string
---@return Fact
function service.memo(project, name)
  return recheck.memo("compose", project, name)
end

---@param later LaterCall[]
---@param args table
---@return boolean
local function is_declared_again(later, args)
  for _, call in ipairs(later) do
    if call.operation == "docker.compose" and call.args.project_directory == args.project_directory then
      return true
    end
  end
  return false
end

--- Checks its containers again, as for `docker.container`.
---@param args table
---@param name string
---@param verb string
---@return Recheck
function service.recheck(args, name, verb)
  local function check(now, first, later)
    if is_declared_again(later, args) and not next(now) or recheck.stopped_by(later, name) == "named" then
      return nil
    end
    for key in pairs(first or now) do
      local found = now[key]
      local is_done = found and args.is_job[name] and found.state == "exited" and found.exit_code == 0
      -- When `up` fails, it leaves containers that it never started.
      local finding = not (is_done or found and found.state == "created")
        and health.check({ name = key, verb = verb }, found, first and first[key], later)
      if finding then
        if finding.error and found and found.state == "exited" and found.exit_code == 0 then
          finding.error = ("%s; if it is meant to end, list %s in `jobs`"):format(finding.error, name)
        end
        return finding
      end
    end
  end
  local project = args.model.name
  local fact = facts.docker.compose_health(project, name)
  return { fact = fact, after = recheck.MINIMUM_AGE, check = check, memo = service.memo(project, name) }
end

return service
