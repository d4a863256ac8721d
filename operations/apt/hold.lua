local hold = require "operations.apt._hold"
local manager = require "deploy.packages.managers.apt"
local packages = require "deploy.packages.operations"

return operation {
  summary = "Hold packages at their installed version, so that upgrades pass them by.",
  example = [[apt.hold { packages = "openssh-server" }]],
  subject = "packages",
  args = {
    packages = { "list", required = true, doc = "Each as `name` or `name:arch`." },
    present = { "boolean", default = true, doc = "false releases them." },
    lock_timeout = packages.lock_timeout,
  },
  prepare = function(args)
    packages.check_specs(manager, args.packages)
    if table.concat(args.packages):find("[=/]") then
      refuse("a hold takes no version; to install one and hold it, use apt.packages with `hold = true`")
    end
  end,
  owns = "steps",
  steps = function(args)
    return step(hold, { packages = args.packages, hold = args.present, lock_timeout = args.lock_timeout })
  end,
}
