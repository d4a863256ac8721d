local units = require "deploy.tools.systemd"

return fact {
  summary = "A unit of a user's or a container's systemd, with the fields of `facts.systemd.unit`.",
  example = [[host:get(facts.systemd.unit_of("syncthing", true, "ops")).running]],
  args = {
    { "string", name = "unit", required = true, doc = "Its name; `.service` may be left out." },
    { "boolean", name = "user_mode", default = true, doc = "Ask a user's manager." },
    { "string", name = "user_name", doc = "Whose; by default the acting user's." },
    { "string", name = "machine", doc = "A container that `machinectl` knows." },
  },
  requires = "systemctl",
  success_codes = {},
  per_user = true,
  paths = units.ANY_FOLDER,
  command = function(name, ...)
    return sh(units.show(units.options(...)), units.full_name(name))
  end,
  parse = function(out)
    return units.unit(units.records(out)[1])
  end,
  foresee_about = units.file_names,
  foresee = function(unit, node, _, user_mode)
    return units.foresee(unit, node, user_mode and "user" or "system")
  end,
}
