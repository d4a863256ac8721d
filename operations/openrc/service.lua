local init_script = require "deploy.services.init_script"

---@param args table
---@param found table
---@return integer?
local function place_of_runlevel(args, found)
  for index, runlevel in ipairs(found.runlevels) do
    if runlevel == args.runlevel then
      return index
    end
  end
end

return init_script.operation({
  fact = facts.openrc.service,
  control = require "deploy.tools.openrc",
  is_enabled = function(args, found)
    return place_of_runlevel(args, found) ~= nil
  end,
  enable = function(args, found)
    if args.enabled then
      table.insert(found.runlevels, args.runlevel)
    else
      table.remove(found.runlevels, place_of_runlevel(args, found))
    end
    return { "rc-update", args.enabled and "add" or "del", args.service, args.runlevel }
  end,
}, {
  summary = "Keep an OpenRC service running or stopped, and in a runlevel or out of it; or restart or reload it.",
  details = "A crashed service is started again. Stopping an absent one is `skipped`.",
  example = [[openrc.service { service = "nginx", enabled = true }]],
  args = { runlevel = { "string", default = "default", doc = "The runlevel that `enabled` is about." } },
})
