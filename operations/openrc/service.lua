local init_script = require "deploy.services.init_script"
local recheck = require "deploy.services.recheck"

local AT_BOOT = { sysinit = true, boot = true, default = true }

---@param args table
---@return string
local function added_to(args)
  return args.runlevel ~= "any" and args.runlevel or "default"
end

--- The service's runlevels that the call is about, and the others.
---@param args table
---@param found table
---@return string[] meant
---@return string[] others
local function runlevels(args, found)
  local meant, others = {}, json.list {}
  for _, runlevel in ipairs(found.runlevels) do
    local is_any = args.runlevel == "any" and (not args.enabled or AT_BOOT[runlevel])
    table.insert((is_any or runlevel == (args.runlevel or "default")) and meant or others, runlevel)
  end
  return meant, others
end

---@param args table
---@param found table
---@return boolean
local function is_enabled(args, found)
  local meant, others = runlevels(args, found)
  if not args.enabled and not args.runlevel and others[1] then
    local advice = 'set `runlevel = "any"` to take it out of all, or name the one that you mean'
    refuse(("%s would still start in the runlevel %s; %s"):format(args.service, others[1], advice))
  end
  return meant[1] ~= nil
end

---@param args table
---@param found table
---@return Command
local function enable(args, found)
  if args.enabled then
    local runlevel = added_to(args)
    table.insert(found.runlevels, runlevel)
    return { "rc-update", "add", args.service, runlevel }
  end
  local meant, others = runlevels(args, found)
  found.runlevels = others
  return { "rc-update", "del", args.service, table.unpack(meant) }
end

---@param name string
---@param verb string
---@param readings { now: table, first: table }
---@param later LaterCall[]
---@return Finding?
local function judge(name, verb, readings, later)
  local now = readings.now
  if now.state == "crashed" or now.state == "stopped" and not recheck.stopped_by(later, name) then
    -- The next run may find it respawned.
    return merge(recheck.died(name, verb), { remember = now.supervised })
  end
  -- A start sets the count to 0.
  local before = verb == "reload" and readings.first.restarts or 0
  return now.running and (now.restarts or 0) > before and recheck.loops(name, verb) or nil
end

return init_script.operation({
  name = "openrc",
  runlevel = added_to,
  judge = judge,
  fact = facts.openrc.service,
  control = require "deploy.tools.openrc",
  is_enabled = is_enabled,
  enable = enable,
}, {
  summary = "Keep an OpenRC service running or stopped, and in a runlevel or out of it; or restart or reload it.",
  details = "A crashed service is started again. One that has died by the end of the batch or the run fails. "
    .. "Stopping an absent one is `skipped`.",
  example = [[openrc.service { service = "nginx", enabled = true }]],
  args = {
    runlevel = {
      "string",
      doc = 'The runlevel that `enabled` is about, or "any". Without it that is `default`, '
        .. "and disabling a service that is in another too is an error.",
    },
  },
})
