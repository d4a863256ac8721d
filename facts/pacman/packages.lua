local pacman = require "deploy.tools.pacman"

return fact {
  summary = "The version of each installed package, by name.",
  returns = "table<string, string>",
  large = true,
  requires = "pacman",
  command = function()
    return sh(pacman.LIST)
  end,
  parse = function(out)
    return pacman.versions(out.stdout)
  end,
}
