local manager = require "operations.dnf._manager"

return require("deploy.packages.rpm").files(manager, {
  example = [[dnf.rpm { src = "https://example.org/app-1.0-1.x86_64.rpm" }]],
  args = merge(manager.choices),
})
