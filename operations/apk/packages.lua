local packages = require "deploy.packages.operations"

return packages.packages(require "deploy.packages.managers.apk", {
  summary = "Keep Alpine packages installed or absent.",
  details = "Each gets its entry in `/etc/apk/world`, even if it is there as a dependency already; other entries stay. "
    .. "A bare name keeps the version or tag that its entry has. Removing what another package needs is an error.",
  example = [[apk.packages { packages = { "nginx", "curl" }, update = true }]],
})
