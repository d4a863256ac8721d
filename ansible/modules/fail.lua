return ansible.module {
  summary = "Fail the host.",
  args = { msg = { "str", default = "Failed as requested from task" } },
  reads_only = true,
  run = function(args, task)
    task:fail(args.msg)
  end,
}
