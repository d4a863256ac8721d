return fact {
  summary = "What a command gives, whatever its exit code: `stdout`, `stderr` and `exit_code`.",
  details = "It runs in a plan too, so it must only read. It is run again after any change.",
  args = {
    { "string", name = "line", required = true, doc = "Shell text." },
    { "integer", name = "turn", doc = "The same line is run again for each number." },
  },
  volatile = true,
  private = true,
  success_codes = {},
  command = function(line)
    return sh(line)
  end,
  parse = function(out)
    return { stdout = out.stdout, stderr = out.stderr, exit_code = out.exit_code }
  end,
}
