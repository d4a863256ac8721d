local selinux = require "deploy.tools.selinux"

-- No program that comes with semanage resolves an alias, so its own library is asked, under its own interpreter.
local ASK = [[python=$(sed -n '1s/^#! *//p' "$(command -v semanage)") && exec $python -B -c '
import sys, sepolicy
for found in sepolicy.info(sepolicy.TYPE, sys.argv[1]):
    print(found["name"], *found["attributes"])
' "$1"]]

return fact {
  summary = "A type of SELinux's policy: its real `name`, which is no alias, and the set of its `attributes`.",
  details = "It is false if the policy has no such type.",
  returns = "{ name: string, attributes: table<string, boolean> }|false",
  args = { { "string", name = "name", required = true, doc = "The type, or an alias of it." } },
  success_codes = {},
  command = function(name)
    return selinux.read(ASK, name)
  end,
  parse = function(out)
    local name, rest = selinux.output(out):match("^(%S+)([^\n]*)")
    local attributes = {}
    for attribute in (rest or ""):gmatch("%S+") do
      attributes[attribute] = true
    end
    return name ~= nil and { name = name, attributes = attributes }
  end,
}
