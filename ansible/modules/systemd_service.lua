local service = require "ansible.modules._service"

---@return boolean
local function never()
  return false
end

return ansible.module {
  summary = "Keep a systemd unit started, stopped, enabled or masked; or restart or reload it.",
  differences = {
    service.differences.dies,
    service.differences.reload,
    service.differences.static,
    "A unit that does not exist can be masked, stopped and disabled in one task.",
  },
  args = {
    name = { "str", aliases = { "service", "unit" } },
    state = service.state,
    enabled = { "bool" },
    masked = { "bool" },
    daemon_reload = { "bool", aliases = { "daemon-reload" } },
    daemon_reexec = { "bool", aliases = { "daemon-reexec" } },
    scope = { "str", choices = { "system", "user" } },
    force = { "bool", choices = { false } },
    no_block = { "bool", choices = { false } },
  },
  run = function(args, task)
    local user_mode, has_wish = args.scope == "user", args.state or args.enabled ~= nil or args.masked ~= nil
    if has_wish and not args.name then
      task:fail "`state`, `enabled` and `masked` need `name`"
    elseif args.daemon_reload or args.daemon_reexec then
      local call = { force = true, reexec = args.daemon_reexec, user_mode = user_mode, _changed_if = never }
      task:call("systemd.daemon_reload", call)
    end
    if not args.name then
      return { name = ansible.null, status = {} }
    end
    local status = task:get_for_result(facts.systemd.properties(args.name, user_mode))
    -- Ansible masks first, and takes a masked unit for disabled, so its links stay.
    local wishes = merge(args)
    if args.masked and not args.enabled then
      wishes.enabled = nil
    end
    local fields = has_wish
      and service.call("systemd.service", wishes, task, { masked = args.masked, user_mode = user_mode })
    return merge(fields or { name = args.name }, { status = status, enabled = args.enabled })
  end,
}
