local units = require "deploy.tools.systemd"

return fact {
  summary = "All that `systemctl show` says of a unit, as text by name.",
  example = [[host:get(facts.systemd.properties("nginx")).MainPID]],
  args = {
    { "string", name = "unit", required = true, doc = "Its name; `.service` may be left out." },
    { "boolean", name = "user_mode", default = false, doc = "Ask the acting user's manager." },
  },
  requires = "systemctl",
  success_codes = {},
  volatile = true,
  fickle = true,
  private = true,
  command = function(name, user_mode)
    return sh(units.prelude(units.options(user_mode)) .. 'manager show -- "$1"', units.full_name(name))
  end,
  parse = function(out)
    return units.records(out)[1] or refuse("systemctl show left the unit out")
  end,
}
