local rpm_key = require "deploy.packages.rpm_key"

return operation {
  summary = "A signing key that rpm trusts.",
  args = { fingerprint = { "string", required = true } },
  observe = function()
    return { trusted = facts.rpm.keys() }
  end,
  plan = function(args, seen)
    local package = seen.trusted[args.fingerprint]
    return package and rpm_key.removal(args.fingerprint, package)
  end,
}
