return fact {
  summary = "Whether a command exits with 0 within 10 seconds. Unlike `succeeds`, a plan doubts it below any change.",
  args = { { "string", name = "line", required = true, doc = "Shell text that only reads." } },
  volatile = true,
  fickle = true,
  success_codes = {},
  command = function(line)
    return sh([[if command -v timeout >/dev/null; then timeout 10 sh -c "$1"; else sh -c "$1"; fi]], line)
  end,
  parse = function(out)
    return out.exit_code == 0
  end,
}
