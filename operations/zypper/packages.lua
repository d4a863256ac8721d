local packages = require "deploy.packages.operations"

return packages.packages(require "deploy.packages.managers.zypper", {
  summary = "Keep RPM packages installed or absent, with zypper.",
  details = "A version may leave out the release. `latest`, `update` and `upgrade` always ask the mirror. Licences "
    .. "are accepted. Patterns and patches are not supported.",
  example = [[zypper.packages { packages = { "nginx", "htop" } }]],
  args = {
    update = { "boolean", default = false, doc = "The same as `upgrade`, as it is to zypper." },
    clean = { "boolean", default = false, doc = "Refresh the index before installing, however recent it is." },
    allow_downgrades = { "boolean", default = false, doc = "Accept a version below the installed one." },
    no_recommends = { "boolean", default = false, doc = "Leave out recommended packages." },
    extra_global_install_args = { "string|list", doc = "More options, before the word `install`." },
    extra_install_args = { "string|list", doc = "More options, after it." },
    extra_global_uninstall_args = { "string|list", doc = "More options, before the word `remove`." },
    extra_uninstall_args = { "string|list", doc = "More options, after it." },
  },
})
