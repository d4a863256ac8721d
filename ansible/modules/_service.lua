-- What `service`, `systemd_service` and `sysvinit` share: the call of a service operation, and its result.

local service = {}

service.state = { "str", choices = { "started", "stopped", "restarted", "reloaded" } }

--- For a module's `differences`.
service.differences = {
  dies = "A service that is not up after its start, or that dies before the run ends, fails the task. "
    .. "A start that systemd skips, because a condition of the unit is not met, is no change.",
  reload = "If a unit's files have changed, systemd is reloaded first, and that is a change.",
  static = "`enabled` fails for a unit without an `[Install]` section if a boot would not do as it says. "
    .. "Otherwise it is no change.",
  script = "An init script must have `status`, and `restarted` calls its `restart`.",
}

--- What is not given is left as it is.
---@param operation string
---@param args table
---@param task AnsibleTask
---@param own table? The operation's further arguments.
---@return table fields
function service.call(operation, args, task, own)
  local called = task:call(
    operation,
    merge({
      service = args.name,
      running = not args.state and "any" or args.state ~= "stopped",
      restarted = args.state == "restarted",
      reloaded = args.state == "reloaded",
      enabled = args.enabled,
      may_be_skipped = true,
      -- A mask makes a unit exist.
      must_exist = not args.masked and (args.state ~= nil or args.enabled ~= nil),
    }, own or {})
  )
  return {
    name = args.name,
    state = args.state and (args.state == "stopped" and "stopped" or "started"),
    enabled = args.enabled,
    -- Roles look for these words.
    msg = function()
      if called.failed and regex.test([[the (unit|service) \S+ does not exist]], called.error) then
        return ("Could not find the requested service %s: host"):format(args.name)
      end
    end,
  }
end

return service
