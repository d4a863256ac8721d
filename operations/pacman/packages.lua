local packages = require "deploy.packages.operations"

return packages.packages(require "deploy.packages.managers.pacman", {
  summary = "Keep Arch packages installed or absent.",
  details = "A group stands for all its members. Removing what another package needs is an error. Arch does not "
    .. "support partial upgrades, so give `upgrade` together with `update`.",
  example = [[pacman.packages { packages = { "nginx", "curl" }, update = true, upgrade = true }]],
})
