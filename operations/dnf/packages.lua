local manager = require "deploy.packages.managers.dnf"
local packages = require "deploy.packages.operations"

return packages.packages(manager, {
  summary = "Keep RPM packages installed or absent, with dnf.",
  details = "A version may hold `*`, and may leave out the epoch and the release. dnf refreshes its index by itself; "
    .. "`latest`, `update` and `upgrade` always ask the mirror. A removal leaves dependencies installed. "
    .. "Groups are not supported.",
  example = [[dnf.packages { packages = { "nginx", "htop" }, enablerepo = "epel" }]],
  args = merge(manager.choices, {
    update = { "boolean", default = false, doc = "The same as `upgrade`, as it is to dnf." },
    clean = { "boolean", default = false, doc = "Refresh the index before installing, however recent it is." },
    allow_downgrades = { "boolean", default = false, doc = "Accept a version below the installed one." },
    extra_install_args = { "string|list", doc = "More options for `dnf install`." },
    extra_uninstall_args = { "string|list", doc = "More options for `dnf remove`." },
  }),
})
