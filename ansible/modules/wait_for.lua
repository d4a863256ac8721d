return ansible.module {
  summary = "Wait for a port or a path, or for a while.",
  differences = {
    "The result has no `elapsed`, `match_groups` or `match_groupdict`, nor the path's owner and mode.",
    "`search_regex` needs GNU grep, and a port needs bash or BusyBox.",
  },
  args = {
    host = { "str", default = "127.0.0.1" },
    port = { "int" },
    path = { "path" },
    state = { "str", default = "started", choices = { "started", "present", "stopped", "absent" } },
    search_regex = { "str" },
    timeout = { "int", default = 300 },
    connect_timeout = { "int", default = 5 },
    delay = { "int", default = 0 },
    sleep = { "int", default = 1 },
    msg = { "str" },
  },
  run = function(args, task)
    local fields = { state = args.state, port = args.port or ansible.null, path = args.path or ansible.null }
    local is_for_end = args.state == "stopped" or args.state == "absent"
    fields.search_regex = args.search_regex or ansible.null
    if args.port and args.path then
      task:fail "`wait_for` takes `port` or `path`, and not both"
    elseif args.path and args.state == "stopped" then
      task:fail "`state: stopped` is for a port; a path is `absent`"
    elseif not (args.port or args.path) then
      if args.delay + args.timeout > 0 then
        task:call("server.wait", { delay = args.delay + args.timeout })
      end
      return fields
    elseif is_for_end and args.search_regex then
      task:unsupported(("`search_regex` with `state: %s`"):format(args.state))
    end
    local waited = task:call("server.wait", {
      port = args.port,
      host = args.port and args.host,
      closed = args.port and is_for_end,
      path = args.path,
      absent = args.path and is_for_end,
      pattern = args.search_regex,
      delay = args.delay,
      -- Ansible's includes the delay.
      timeout = math.max(args.timeout - args.delay, 0),
      connect_timeout = args.connect_timeout,
      interval = args.sleep,
    })
    function fields.msg()
      return waited.failed and args.msg or nil
    end
    fields.changed = false
    return fields
  end,
}
