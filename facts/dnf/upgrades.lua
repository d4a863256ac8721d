local dnf = require "deploy.tools.dnf"

return fact {
  summary = "What an upgrade would do, by the mirror's index: each package's version `before` and `after`, by name.",
  details = "It needs root. A package that it would install has no `before`.",
  returns = "table<string, { before: string?, after: string? }>",
  args = { { "list", name = "options", default = {}, doc = "Options for dnf, such as `--enablerepo=epel`." } },
  requires = "dnf",
  paths = dnf.SETTINGS,
  command = function(options)
    return dnf.simulate { "upgrade", dnf.FRESH[1], dnf.FRESH[2], table.unpack(options) }
  end,
  parse = function(out)
    local moves, said = dnf.moves(out.stdout)
    return moves or refuse(said)
  end,
}
