local OF_FAMILY = { debian = "apt", redhat = "dnf", alpine = "apk", suse = "zypper", arch = "pacman" }

--- By host. Asking once keeps the calls of later tasks in one batch.
local known = {}

--- The name of the module for the package manager of the task's host. It goes by the family, which no task changes.
---@param task AnsibleTask
---@return string
return function(task)
  local name = task.layer._on or host.name
  known[name] = known[name]
    or OF_FAMILY[task:get(facts.server.os()).family]
    or task:fail "the host's package manager is not known"
  return known[name]
end
