-- /proc needs no tool; state 0A is LISTEN.
local LISTENS = [[cat /proc/net/tcp /proc/net/tcp6 2>/dev/null | { while read -r _ address _ state _; do
  case $address/$state in *:%04X/0A) exit 0;; esac
done; exit 1; }]]
-- The address reaches the tool through a pipe, since it may hold a password. The wget of BusyBox has no way for that.
local ANSWERS = [[if command -v curl >/dev/null; then printf '%%s\n' %s | curl -gfsSL -m 10 -o /dev/null -K -
elif wget --version >/dev/null 2>&1; then printf '%%s\n' %s | wget -q -T 10 -O /dev/null -i -
else %s; fi]]
local NO_TOOL = "echo 'only curl and GNU wget keep the login of an address out of the process list' >&2; exit 1"

--- Each gives the shell text that tests it, and what to call it.
local CONDITIONS = {
  port = function(port)
    return LISTENS:format(port), "port " .. port
  end,
  path = function(path)
    return "test -e " .. quote(path), path
  end,
  url = function(url)
    if url:find("%c") then
      refuse("`url` must be an address on one line")
    end
    local otherwise = url:find("://[^/]*@") and NO_TOOL or "wget -q -T 10 -O /dev/null -- " .. quote(url)
    return ANSWERS:format(quote('url = "' .. url:gsub('[\\"]', "\\%0") .. '"'), quote(url), otherwise), url
  end,
  command = function(command)
    return command, "`" .. command .. "`"
  end,
}

return operation {
  summary = "Wait until a port is listened on, a path exists, a URL answers or a command succeeds.",
  details = "It is `skipped` if that holds at once, and otherwise `executed-unchanged`. "
    .. "A plan looks once and never waits.",
  example = [[server.wait { port = 8080, timeout = 60 }]],
  args = {
    port = { "integer", doc = "A TCP port on the host." },
    path = { "path", doc = "A path on the host." },
    url = { "string", doc = "A URL that the host must get without an HTTP error, with curl or wget." },
    command = { "string", doc = "Shell text that only reads." },
    timeout = { "seconds", default = 300, doc = "How long to wait before failing." },
    interval = { "seconds", default = 1, doc = "The pause between looks." },
  },
  prepare = function(args)
    local given = 0
    for name, condition in pairs(CONDITIONS) do
      if args[name] then
        given, args.test, args.awaited = given + 1, condition(args[name])
      end
    end
    if given ~= 1 then
      refuse("server.wait needs exactly one of `port`, `path`, `url` and `command`")
    elseif args.port and (args.port < 1 or args.port > 65535) then
      refuse("`port` must be between 1 and 65535")
    end
  end,
  observe = function(args)
    return { holds = facts.server.ready(args.test) }
  end,
  plan = function(args, seen)
    if seen.holds then
      return nil, "no need to wait for " .. args.awaited
    end
    local poll = sh(args.test)
    poll.timeout, poll.writes = math.max(args.timeout, 1), {}
    poll.retry = {
      timeout = args.timeout,
      interval = args.interval,
      when = function(out)
        return out.exit_code ~= 0 and args.awaited
      end,
    }
    return change.run {
      target = "wait for " .. args.awaited,
      reason = "waited for " .. args.awaited,
      run = poll,
      stale = everything,
      changed_if = function()
        return false
      end,
    }
  end,
}
