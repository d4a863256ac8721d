return fact {
  summary = "Whether a command exits with 0.",
  details = "It runs in a plan too, so it must only read. It is run again after any change.",
  args = { { "string", name = "line", required = true, doc = "Shell text." } },
  volatile = true,
  success_codes = {},
  command = function(line)
    return sh(line)
  end,
  parse = function(out)
    return out.exit_code == 0
  end,
}
