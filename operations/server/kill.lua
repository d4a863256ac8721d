return operation {
  summary = "Send a signal to a process.",
  details = "It is `skipped` if there is no such process. It does not wait for the process to end; `server.wait` can.",
  example = [[local listener = host:get(facts.server.port(8080))
if listener and listener.pid then server.kill { pid = listener.pid, signal = "HUP" } end]],
  subject = "pid",
  args = {
    pid = { "integer", required = true, doc = "The process's id." },
    signal = { "string|integer", default = "TERM", doc = "The signal's name or number." },
  },
  prepare = function(args)
    -- To kill, 0 and negative numbers mean whole groups of processes.
    if args.pid < 1 then
      refuse("`pid` must be 1 or more")
    end
    args.signal = tostring(args.signal):upper():gsub("^SIG", ""):match("^%w[%w+-]*$")
      or refuse('`signal` is a name such as "TERM", or a number')
  end,
  observe = function()
    return { processes = facts.server.processes() }
  end,
  plan = function(args, seen)
    for _, process in ipairs(seen.processes) do
      if process.pid == args.pid and process.state ~= "Z" then
        return change.run {
          target = ("send %s to %s (%d)"):format(args.signal, process.name, args.pid),
          run = sh([[kill "-$1" "$2"]], args.signal, args.pid),
        }
      end
    end
    return nil, ("there is no process %d"):format(args.pid)
  end,
}
