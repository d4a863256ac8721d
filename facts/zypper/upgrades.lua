local zypper = require "deploy.tools.zypper"

return fact {
  summary = "What an update would do, by the mirror's index: each package's version `before` and `after`, by name.",
  details = "It needs root. A package that it would install has no `before`.",
  returns = "table<string, { before: string?, after: string? }>",
  requires = "zypper",
  paths = zypper.SETTINGS,
  success_codes = {},
  command = function()
    return zypper.simulate { "refresh", "update", "--auto-agree-with-licenses" }
  end,
  parse = function(out)
    return out.exit_code == 0 and zypper.moves(out.stdout) or refuse(zypper.said(out))
  end,
}
