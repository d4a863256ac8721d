local STATES = { enabled = "ready", disabled = "maint", drain = "drain" }

--- The backends that have the server.
---@param args table
---@param task AnsibleTask
---@return string[]
local function backends_of(args, task)
  if args.backend and args.fail_on_not_found then
    return { args.backend }
  end
  local names = {}
  for name, servers in pairs(task:get(facts.haproxy.servers(args.socket))) do
    if name == (args.backend or name) and not servers[args.host] and args.fail_on_not_found then
      task:fail(("the backend %s has no server %s"):format(name, args.host))
    end
    names[#names + 1] = name == (args.backend or name) and servers[args.host] and name or nil
  end
  return names
end

return ansible.module {
  summary = "Enable, drain or disable a server of a running HAProxy.",
  collection = "community.general",
  differences = {
    "The host needs socat.",
    "`state: enabled` ends a drain too. With `wait`, a server that has no checks counts as up.",
    "`drain` with `wait` puts a server in maintenance first, and then waits for its sessions to end.",
    "The result has no `state_before`, `state_after` or `output`.",
  },
  args = {
    host = { "str", required = true },
    state = { "str", required = true, choices = { "enabled", "disabled", "drain" } },
    backend = { "str" },
    socket = { "path", default = "/var/run/haproxy.sock" },
    fail_on_not_found = { "bool", default = false },
    drain = { "bool", default = false },
    wait = { "bool", default = false },
    wait_interval = { "int", default = 5 },
    wait_retries = { "int", default = 25 },
    shutdown_sessions = { "bool", choices = { false } },
    agent = { "bool", choices = { false } },
    health = { "bool", choices = { false } },
  },
  run = function(args, task)
    for _, backend in ipairs(backends_of(args, task)) do
      task:call("haproxy.server", {
        backend = backend,
        server = args.host,
        socket = args.socket,
        state = STATES[args.state],
        wait = args.wait and (args.state == "enabled" or args.drain),
        timeout = args.wait_interval * args.wait_retries,
      })
    end
  end,
}
