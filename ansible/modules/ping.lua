return ansible.module {
  summary = "Check that the host answers.",
  args = { data = { "str", default = "pong" } },
  reads_only = true,
  run = function(args, task)
    task:get(facts.server.kernel())
    return args.data == "crash" and task:fail "boom" or { ping = args.data }
  end,
}
