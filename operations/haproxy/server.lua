local haproxy = require "deploy.tools.haproxy"

---@param args table
---@param backends table<string, table<string, HaproxyServer>>
---@return HaproxyServer
local function find(args, backends)
  local server, known = (backends[args.backend] or {})[args.server], {}
  if server then
    return server
  end
  for name in pairs(backends[args.backend] or backends) do
    known[#known + 1] = name
  end
  local list = known[1] and table.concat(known, ", ") or "none"
  if not backends[args.backend] then
    missing(("the running HAProxy has no backend %s with a server; it has %s"):format(args.backend, list))
  end
  return missing(("the running HAProxy has no server %s; %s has %s"):format(args.target, args.backend, list))
end

--- What `wait` still waits for, if anything. "UP 1/3" is a server that its checks have yet to confirm.
---@param args table
---@param server HaproxyServer
---@return string|false
local function awaited(args, server)
  if args.state ~= "ready" then
    return server.sessions > 0 and ("the sessions of %s to end (%d open)"):format(args.target, server.sessions)
  end
  local is_up = server.status == "UP" or server.status == "no check"
  return not is_up and ("%s to be UP (it is %s)"):format(args.target, server.status)
end

local find_by_tracking = lists.finder(function(server)
  return server.inherited and true or false
end)

--- The servers after the call. The socket does not say which one a server tracks, so it may be this one.
---@param args table
---@return fun(old: table): table
local function foresee(args)
  return function(old)
    local backends = merge(old)
    for _, servers in pairs(backends) do
      for _, name in ipairs(select(2, find_by_tracking(servers, true))) do
        servers[name].inherited = unknown()
      end
    end
    local new = { state = args.state, status = unknown(), sessions = unknown() }
    return merge(backends, { [args.backend] = { [args.server] = new } })
  end
end

---@param args table
---@param server HaproxyServer
---@return Change
local function set_state(args, server)
  return change.update {
    target = args.target,
    before = { state = server.state },
    after = { state = args.state },
    run = haproxy.change(args.socket, ("set server %s state %s"):format(args.target, args.state)),
    expect = { backends = foresee(args) },
    stale = {},
  }
end

---@param args table
---@return Change
local function wait(args)
  local poll = haproxy.command(args.socket, haproxy.SHOW)
  poll.writes = {}
  poll.retry = {
    timeout = args.timeout,
    interval = 0.5,
    when = function(out)
      return out.exit_code == 0 and awaited(args, find(args, haproxy.servers(out.stdout)))
    end,
  }
  return change.run {
    target = (args.state == "ready" and "wait until %s is UP" or "wait until %s has no session"):format(args.target),
    run = poll,
    expect = { backends = foresee(args) },
    stale = {},
    changed_if = function()
      return false
    end,
  }
end

return operation {
  summary = "Keep a server of a running HAProxy ready, draining or in maintenance.",
  details = "It needs socat, and a `stats socket` with `level admin`. HAProxy forgets the state when it is reloaded, "
    .. "and no longer counts the sessions of its old process.",
  example = [[haproxy.server { backend = "web", server = "web1", state = "drain", wait = true, _on = "lb1" }]],
  subject = "server",
  args = {
    backend = { "string", required = true, doc = "The backend's name." },
    server = { "string", required = true, doc = "The server's name in it." },
    state = {
      "string",
      default = "ready",
      choices = { "ready", "drain", "maint" },
      doc = "With `drain` only clients that stick to it still come. With `maint` none do, and its checks stop.",
    },
    wait = {
      "boolean",
      default = false,
      doc = "Wait until its sessions have ended, or with `ready` until its checks say that it is up.",
    },
    timeout = { "seconds", default = 300, doc = "How long to wait before failing. The state stays as it was set." },
    socket = { "path", default = haproxy.SOCKET, doc = "The path in the `stats socket` line." },
  },
  prepare = function(args)
    haproxy.check_socket(args.socket)
    for _, name in ipairs { "backend", "server" } do
      if not args[name]:find("^[%w._:-]+$") then
        refuse(("`%s` is a name of letters, digits and . _ : -"):format(name))
      end
    end
    args.target = args.backend .. "/" .. args.server
  end,
  observe = function(args)
    return { backends = facts.haproxy.servers(args.socket) }
  end,
  plan = function(args, seen)
    local server, changes = find(args, seen.backends), {}
    if args.state == "ready" and server.inherited and not is_unknown(server.inherited) then
      refuse(("%s tracks a server whose state is %s; make that one ready first"):format(args.target, server.inherited))
    elseif server.state ~= args.state then
      changes[1] = set_state(args, server)
    end
    if args.wait and (changes[1] or is_unknown(server.sessions) or awaited(args, server)) then
      changes[#changes + 1] = wait(args)
    end
    return changes
  end,
}
