-- The step before an entry that names a service: the daemon must know the service as its file defines it.
local access = require "deploy.firewalld.access"
local reload = require "operations.firewalld._reload"

---@param definition table<string, string[]>|false
---@return string|false
local function describe(definition)
  local parts = {}
  for field, words in pairs(definition or {}) do
    parts[#parts + 1] = words[1] and field .. " " .. table.concat(words, " ")
  end
  table.sort(parts)
  return definition and table.concat(parts, ", ")
end

---@param args table
---@param seen table
---@return boolean
local function is_outdated(args, seen)
  return args.runtime and seen.runtime and describe(seen.service.permanent) ~= describe(seen.service.runtime)
end

local keep = operation {
  args = {
    service = { "string", required = true },
    runtime = { "boolean", required = true },
    is_guarded = { "boolean", required = true },
  },
  observe = function(args, seen)
    local observed = {
      service = facts.firewalld.service(args.service),
      permanent = facts.firewalld.permanent(),
      runtime = facts.firewalld.runtime(),
    }
    if seen.service and not args.is_guarded and is_outdated(args, seen) then
      access.observe(observed, seen, { runtime = reload.result(seen.runtime, seen.permanent) })
    end
    return observed
  end,
  plan = function(args, seen)
    local wanted, running = describe(seen.service.permanent), describe(seen.service.runtime)
    if not wanted then
      missing(("firewalld has no service %s; `firewall-cmd --get-services` lists those it has"):format(args.service))
    elseif not is_outdated(args, seen) then
      return nil
    end
    local command, runtime, changes = reload.plan(seen, seen.permanent, "firewalld's reload for " .. args.service)
    if not args.is_guarded then
      access.check(seen, runtime, true)
    end
    table.insert(
      changes,
      1,
      change.update {
        target = "the daemon's definition of " .. args.service,
        before = running,
        after = wanted,
        run = command,
        expect = { runtime = runtime, [facts.firewalld.service] = reload.service_after },
        stale = {},
      }
    )
    return changes
  end,
}

---@param service string
---@param args table Those of the entry's call.
---@return Step
return function(service, args)
  return step(keep, { service = service, runtime = args.runtime, is_guarded = args.is_guarded })
end
