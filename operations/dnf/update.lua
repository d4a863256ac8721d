local manager = require "deploy.packages.managers.dnf"
local packages = require "deploy.packages.operations"

return packages.upgrade(manager, {
  summary = "Upgrade the installed packages.",
  details = "It asks the mirror, and is skipped if that has nothing newer. It runs as a job, so a lost connection "
    .. "does not stop it.",
  example = [[dnf.update { exclude = "kernel*" }]],
  args = merge(manager.choices, { extra_args = { "string|list", doc = "More options, such as `--security`." } }),
})
