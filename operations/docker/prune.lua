local engine = require "deploy.tools.docker"
local shared = require "deploy.containers.operations"

local PRUNED_STATES = { created = true, exited = true, stopped = true, dead = true }

--- Whether the engine's own prune spares named volumes. Podman's does not, nor does Docker's before its API 1.42.
---@param version { docker_api: string? }
---@return boolean
local function spares_named_volumes(version)
  return (tonumber((version.docker_api or ""):match("^1%.(%d+)$") or "") or 0) >= 42
end

---@param filters string[]
---@param labels table<string, string>
---@return boolean
local function passes(filters, labels)
  for _, filter in ipairs(filters) do
    local negation, name, value = filter:match("^label(!?)=([^=]*)=?(.*)$")
    if (labels[name] ~= nil and (value == "" or labels[name] == value)) == (negation == "!") then
      return false
    end
  end
  return true
end

local system = operation {
  observe = function(args)
    return { objects = facts.docker.objects(args.engine) }
  end,
  plan = function(args)
    local words = { "system", "prune", "--force" }
    for _, name in ipairs { "all", "volumes", "filter" } do
      shared.add_option(words, "--" .. name, args[name])
    end
    -- So that a plan can tell of an earlier line that keeps a container stopped.
    local forget_stopped = not args.filter
      and shared.editing(args, function(containers)
        for name, container in pairs(containers) do
          containers[name] = not PRUNED_STATES[container.state] and container or nil
        end
      end)
    local expect = { [facts.docker.containers] = forget_stopped or nil }
    return change.run { target = "prune", run = engine.command(args.engine, words), watch = true, expect = expect }
  end,
}

local anonymous_volumes = operation {
  observe = function(args)
    return { volumes = facts.docker.volumes(args.engine), containers = facts.docker.containers(args.engine) }
  end,
  plan = function(args, seen)
    local is_used, changes = {}, {}
    for _, container in pairs(seen.containers) do
      for _, name in ipairs(container.volumes) do
        is_used[name] = true
      end
    end
    for name, volume in pairs(seen.volumes) do
      local is_local = volume.driver == "local" and not next(volume.options)
      if engine.is_anonymous(name) and is_local and not is_used[name] and passes(args.filter or {}, volume.labels) then
        local forget = shared.editing(args, function(volumes)
          volumes[name] = nil
        end)
        changes[#changes + 1] = change.delete {
          target = "the volume " .. name,
          run = engine.command(args.engine, { "volume", "rm", name }),
          expect = { [facts.docker.volumes] = forget },
          stale = {},
        }
      end
    end
    return changes
  end,
}

return operation {
  summary = "Remove stopped containers, unused networks and images that have no name.",
  details = "It runs every time, and counts as changed only if one of those, or a volume, is gone. Only the engine can "
    .. "tell which will go, so a plan does not list them. No engine loses a named volume; `docker.volume` removes one.",
  example = [[docker.prune { all = true, filter = "until=168h" }]],
  args = shared.args {
    all = { "boolean", default = false, doc = "Also every image that no container uses." },
    volumes = { "boolean", default = false, doc = "Also unused anonymous volumes, with their data." },
    filter = { "list", doc = "Each as for `--filter`, such as `until=24h`. With `volumes`, only those on labels." },
  },
  prepare = function(args)
    for _, filter in ipairs(args.volumes and args.filter or {}) do
      if not tostring(filter):find("^label!?=[^=]") then
        local advice = "leave `volumes` out, and prune those in a call of their own with a `label=` filter"
        refuse(("volumes cannot be chosen by the filter %q; %s"):format(filter, advice))
      end
    end
  end,
  observe = function(args)
    return { version = args.volumes and facts.docker.version(args.engine) }
  end,
  steps = function(args, seen)
    if not args.volumes or spares_named_volumes(seen.version) then
      return step(system, args)
    end
    return { step(system, merge(args, { volumes = false })), step(anonymous_volumes, args) }
  end,
}
