local packages = require "deploy.packages.operations"

return packages.upgrade(require "deploy.packages.managers.zypper", {
  summary = "Upgrade the installed packages.",
  details = "It asks the mirror, and is skipped if that has nothing newer. It runs as a job, so a lost connection "
    .. "does not stop it. On Tumbleweed and Slowroll it is a `dist-upgrade`, as those require.",
  example = [[zypper.update {}]],
})
