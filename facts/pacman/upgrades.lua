local pacman = require "deploy.tools.pacman"

return fact {
  summary = "What an upgrade would do, by the host's index: each package's version `before` and `after`, by name.",
  details = "A package that it would install has no `before`.",
  returns = "table<string, { before: string?, after: string? }>",
  requires = "pacman",
  paths = pacman.SOURCES,
  command = function()
    return pacman.simulate { "-Su" }
  end,
  preview = function()
    return pacman.simulate({ "-Su" }, true)
  end,
  parse = function(out)
    return pacman.moves(out.stdout)
  end,
}
