local selinux = require "deploy.tools.selinux"

return operation {
  summary = "An SELinux file context rule, with the labels that it gave. It stays if its type has changed since.",
  args = {
    target = { "string", required = true },
    file_type = { "string", required = true },
    relabel = { "boolean", required = true },
    se_type = { "string" },
  },
  observe = function()
    return { rules = facts.selinux.contexts() }
  end,
  steps = function(args, seen)
    local rule = selinux.find_rule(seen.rules, args)
    if rule and rule.se_type ~= (args.se_type or rule.se_type) then
      return nil, "its type has changed since"
    end
    return step("selinux.context", merge(args, { present = false }))
  end,
}
