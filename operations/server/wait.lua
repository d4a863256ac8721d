local settings = require "deploy.http.settings"

-- /proc needs no tool; state 0A is LISTEN.
local LISTENS = [[listening=%d other=%d
[ -r /proc/net/tcp ] || { echo "cannot read /proc/net/tcp" >&2; exit 2; }
cat /proc/net/tcp /proc/net/tcp6 2>/dev/null | { while read -r _ address _ state _; do
  case $address/$state in *:%04X/0A) exit $listening;; esac
done; exit $other; }]]
-- A name that does not resolve, at once or in time, says nothing about the port. Some builds of nc fail without a word.
local CONNECTS = [[open=%d closed=%d host=%s port=%d patience=%s
if command -v bash >/dev/null; then
  said=$(LC_ALL=C timeout "$patience" bash -c ': <>"/dev/tcp/$0/$1"' "$host" "$port" 2>&1)
else said=$(timeout "$patience" busybox nc "$host" "$port" -e true 2>&1); fi
code=$?
[ $code != 0 ] || exit $open
[ -z "$said" ] || printf '%%s\n' "$said" | head -n 1 >&2
case $code/$said in
  *"Connection refused"* | *"is unreachable"* | *"No route to"* | 1/) exit $closed ;;
  124/* | 143/*) case $host in
    *:*) exit $closed ;;
    *[!0-9.]*) timeout "$patience" getent ahosts "$host" >/dev/null && exit $closed ;;
    *) exit $closed ;;
  esac
esac
exit 2]]
-- The address reaches the tool through a pipe, since it may hold a password. The wget of BusyBox has no way for that.
local ANSWERS = [[if command -v curl >/dev/null; then printf '%%s\n' %s | curl -gfsSL -m 10 -o /dev/null -K -
elif wget --version >/dev/null 2>&1; then printf '%%s\n' %s | wget -q -T 10 -O /dev/null -i -
else %s; fi]]
-- With -z a file is one line, so a pattern may span several. A server greets in pieces, and then waits.
local MATCH = [[grep -aPzq -e "(?m)$pattern"]]
local GREETS = [[export pattern=%s
timeout %s bash -c 'exec 3<>"/dev/tcp/$0/$1" || exit
while piece=$(dd bs=4096 count=1 <&3 2>/dev/null | tr -d "\000"; echo .); [ "$piece" != . ]; do
  said=$said${piece%%.}; ! printf %%s "$said" | ]] .. MATCH .. [[ || exit 0
done; exit 1' %s %d]]
local NO_TOOL = "echo 'only curl and GNU wget keep the login of an address out of the process list' >&2; exit 1"
local HOST = [=[^(\w[\w.-]*|[[:xdigit:]]*:[[:xdigit:].]*:[[:xdigit:]:.]*(%[\w.-]+)?)\z]=]

--- Each gives the shell text that tests it, and what to call it.
local CONDITIONS = {
  port = function(port, args)
    local if_open, if_closed = args.closed and 1 or 0, args.closed and 0 or 1
    local test = args.pattern
        and GREETS:format(quote(args.pattern), args.connect_timeout, quote(args.host or "127.0.0.1"), port)
      or args.host and CONNECTS:format(if_open, if_closed, quote(args.host), port, args.connect_timeout)
      or LISTENS:format(if_open, if_closed, port)
    return test, "port " .. port .. (args.host and " of " .. args.host or "") .. (args.closed and " to close" or "")
  end,
  path = function(path, args)
    if args.pattern then
      return ("pattern=%s; %s -- %s"):format(quote(args.pattern), MATCH, quote(path)), args.pattern .. " in " .. path
    end
    return (args.absent and "test ! -e " or "test -e ") .. quote(path), path .. (args.absent and " to go" or "")
  end,
  url = function(url)
    if url:find("%c") then
      refuse("`url` must be an address on one line")
    end
    local otherwise = url:find("://[^/]*@") and NO_TOOL or "wget -q -T 10 -O /dev/null -- " .. quote(url)
    return ANSWERS:format(quote(settings.for_curl("url", url)), quote(url), otherwise), url
  end,
  command = function(command)
    return command, "`" .. command .. "`"
  end,
}

---@param args table
---@return Command
local function poll(args)
  local command = sh(args.test)
  command.timeout, command.writes = math.max(args.timeout, 1), {}
  command.retry = {
    timeout = args.timeout,
    interval = args.interval,
    when = function(out)
      return out.exit_code ~= 0 and args.awaited
    end,
  }
  return command
end

return operation {
  summary = "Wait until a port is open or closed, a path exists, a URL answers or a command succeeds.",
  details = "It is `skipped` if that holds at once, and otherwise `executed-unchanged`. "
    .. "A plan looks once and never waits.",
  example = [[server.wait { port = 8080, timeout = 60 }]],
  args = {
    port = { "integer", doc = "A TCP port that is listened on, at any address of the host." },
    host = {
      "string",
      doc = "With `port`: the name or address that must take a connection from the host. It needs bash or BusyBox.",
    },
    closed = {
      "boolean",
      default = false,
      doc = "With `port`: wait until nothing listens there, or until `host` refuses or does not answer.",
    },
    connect_timeout = { "integer", default = 4, doc = "The seconds that `host` has to answer, at each look." },
    path = { "path", doc = "A path on the host." },
    absent = { "boolean", default = false, doc = "With `path`: wait until nothing is there." },
    pattern = {
      "string",
      doc = "A regex, as GNU `grep -P` takes it, that the file at `path` must hold, or that `port` must send. "
        .. "`^` and `$` match at each line. For a port it needs bash.",
    },
    delay = { "seconds", default = 0, doc = "How long to wait before the first look. Alone, it is a plain pause." },
    url = { "string", doc = "A URL that the host must get without an HTTP error, with curl or wget." },
    command = { "string", doc = "Shell text that only reads." },
    timeout = { "seconds", default = 300, doc = "How long to wait before failing." },
    interval = { "seconds", default = 1, doc = "The pause between looks." },
  },
  prepare = function(args)
    local given = 0
    for name, condition in pairs(CONDITIONS) do
      if args[name] then
        given, args.test, args.awaited = given + 1, condition(args[name], args)
      end
    end
    if given ~= 1 and not (given == 0 and args.delay > 0) then
      refuse("server.wait needs exactly one of `port`, `path`, `url` and `command`, or `delay` alone")
    elseif args.absent and not args.path then
      refuse("`absent` goes with `path`")
    elseif args.pattern and (args.absent or args.closed or not (args.path or args.port)) then
      refuse("`pattern` goes with a `path` that is to exist, or a `port` that is to open")
    elseif args.connect_timeout < 1 then
      refuse("`connect_timeout` is at least 1")
    elseif args.port and (args.port < 1 or args.port > 65535) then
      refuse("`port` must be between 1 and 65535")
    elseif not args.port and (args.host or args.closed) then
      refuse("`host` and `closed` go with `port`")
    elseif args.host and not regex.test(HOST, args.host) then
      refuse("`host` is a name or an address alone, such as db1 or 2001:db8::1, without a port or brackets")
    end
  end,
  observe = function(args)
    return {
      holds = args.delay == 0 and facts.server.ready(args.test),
      bash = args.host and facts.server.which("bash"),
      busybox = args.host and facts.server.which("busybox"),
    }
  end,
  plan = function(args, seen)
    if seen.holds then
      return nil, "no need to wait for " .. args.awaited
    elseif args.host and not (seen.bash or seen.busybox) then
      missing("to connect to `host` takes bash or BusyBox, and neither is installed")
    end
    local run, awaited = {}, args.awaited or ("%g s"):format(args.delay)
    run[1] = args.delay > 0 and { "sleep", ("%g"):format(args.delay), writes = {} } or nil
    run[#run + 1] = args.test and poll(args) or nil
    return change.run {
      target = "wait for " .. awaited,
      reason = "waited for " .. awaited,
      run = run,
      stale = everything,
      changed_if = function()
        return false
      end,
    }
  end,
}
