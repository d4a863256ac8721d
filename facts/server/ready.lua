return fact {
  summary = "Whether a command exits with 0 within 10 seconds. Unlike `succeeds`, a plan doubts it below any change.",
  args = { { "string", name = "line", required = true, doc = "Shell text that only reads." } },
  volatile = true,
  fickle = true,
  success_codes = {},
  command = function(line)
    -- The text may hold a password, so it is no argument.
    local script = [[set -- sh -c 'eval "$DEPLOY_LINE"'
      if command -v timeout >/dev/null; then timeout 10 "$@"; else "$@"; fi]]
    return { script = script, env = { DEPLOY_LINE = line } }
  end,
  parse = function(out)
    return out.exit_code == 0
  end,
}
