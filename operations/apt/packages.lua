local command = require "deploy.packages.apt_command"
local hold = require "operations.apt._hold"
local manager = require "deploy.packages.managers.apt"
local packages = require "deploy.packages.operations"

return packages.packages(manager, {
  summary = "Keep Debian packages installed or absent.",
  details = "A name or version may hold `*`, and `name>=version` accepts any from that one on. An `owned` block "
    .. "owns none of a call with `only_installed`, `>=` or a `*` in a name. "
    .. "`name/release` follows the version that this release has. A virtual name is "
    .. "satisfied by any installed provider. Edited configuration files are kept."
    .. " The plan lists dependencies and conflicts too, unless the index is still to be refreshed.",
  example = [[apt.packages { packages = { "nginx", "curl" }, update = true, cache_time = 3600 }]],
  args = merge(command.args, command.update_args, {
    hold = { "boolean", doc = "Hold them at their version afterwards, or release them. Either overrides a hold." },
    purge = { "boolean", default = false, doc = "With `present = false`, also remove their configuration files." },
    no_recommends = { "boolean", default = false, doc = "Leave out recommended packages." },
    allow_downgrades = { "boolean", default = false, doc = "Accept a version below the installed one." },
    force = { "boolean", default = false, doc = "Accept downgrades, changes to held packages and unsigned packages." },
    extra_install_args = { "string|list", doc = "More options for `apt-get install`." },
    extra_uninstall_args = { "string|list", doc = "More options for `apt-get remove`." },
  }),
  steps = function(args, steps)
    if args.hold ~= nil and args.present then
      -- A package that is still held would be left out of `latest`.
      table.insert(steps, args.hold and #steps + 1 or 1, step(hold, args))
    end
  end,
})
