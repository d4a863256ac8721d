return fact {
  summary = "A list of the running processes, each with `pid`, `parent`, `name` and `state`.",
  details = "Command lines are left out, since they may hold secrets.",
  command = function()
    -- A process may end between the listing and the reading.
    return sh "test -e /proc/self/stat && { cat /proc/[0-9]*/stat 2>/dev/null; true; }"
  end,
  parse = function(out)
    local processes = json.list {}
    for line in out.stdout:gmatch("[^\n]+") do
      local pid, name, state, parent = line:match("^(%d+) %((.*)%) (%a) (%d+) ")
      processes[#processes + 1] = pid and { pid = tonumber(pid), parent = tonumber(parent), name = name, state = state }
    end
    table.sort(processes, function(one, other)
      return one.pid < other.pid
    end)
    return processes
  end,
}
