local haproxy = require "deploy.tools.haproxy"

return fact {
  summary = "The servers of a running HAProxy, by backend and name.",
  details = 'Each has the `state` that it was given ("ready", "drain" or "maint"), the one `inherited` from a server '
    .. 'that it tracks or else false, its `status` as on the statistics page, such as "UP" or "DOWN", and the number '
    .. "of its `sessions`, with those in its queue.",
  example = [[print(host:get(facts.haproxy.servers()).web.web1.status)]],
  args = { { "path", name = "socket", default = haproxy.SOCKET, doc = "The path in its `stats socket` line." } },
  requires = "socat",
  volatile = true,
  success_codes = {},
  command = function(socket)
    haproxy.check_socket(socket)
    return haproxy.command(socket, haproxy.SHOW)
  end,
  parse = function(out, socket)
    if out.exit_code ~= 0 then
      local why = out.stderr:match(": ([^:\n]*)\n*$") or "it does not answer"
      missing(("cannot reach HAProxy at %s: %s; it must run, with a `stats socket` there"):format(socket, why))
    end
    return haproxy.servers(out.stdout)
  end,
}
