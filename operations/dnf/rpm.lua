local manager = require "deploy.packages.managers.dnf"

return require("deploy.packages.rpm").files(manager, {
  example = [[dnf.rpm { src = "https://example.org/app-1.0-1.x86_64.rpm" }]],
  args = merge(manager.choices, { extra_install_args = { "string|list", doc = "More options for `dnf install`." } }),
})
