return fact {
  summary = "What systemd makes of a calendar event: its `normal` form and whether it `elapses` again; or false.",
  example = [[host:get(facts.systemd.calendar("Mon 03:00")).normal]],
  args = { { "string", name = "event", required = true, doc = "As `OnCalendar=` takes it." } },
  requires = "systemd-analyze",
  stable = true,
  success_codes = { 0, 1 },
  command = function(event)
    return { "systemd-analyze", "calendar", "--", event }
  end,
  parse = function(out)
    local normal = out.stdout:match("Normalized form: ([^\n]*)")
    if not normal and not out.stderr:find("Failed to parse") then
      refuse(out.stderr)
    end
    return normal and { normal = normal, elapses = not out.stdout:find("Next elapse: never") } or false
  end,
}
