local selinux = require "deploy.tools.selinux"

local READ = [[getsebool "$1" || exit
[ -z "$2" ] || { all=$(semanage boolean -l -n) && printf '%s\n' "$all" | grep "^$1 "; }]]

return fact {
  summary = "An SELinux boolean: whether it is on `now`, and if asked `at_boot`.",
  returns = "{ now: boolean, at_boot: boolean? }",
  args = {
    { "string", name = "name", required = true, doc = "Its name." },
    { "boolean", name = "at_boot", default = false, doc = "Also ask `semanage` for the stored value. It needs root." },
  },
  success_codes = {},
  command = function(name, at_boot)
    if not name:find("^%a[%w_]*$") then
      refuse(("%q is not the name of an SELinux boolean"):format(name))
    end
    return selinux.sh(READ, name, at_boot and "at boot" or "")
  end,
  parse = function(out, name)
    local now, stored = out.stdout:match("^%S+ %-%-> (%l+)"), out.stdout:match("\n%S+%s+%(%l+%s*,%s*(%l+)%s*%)")
    if out.exit_code ~= 0 or not now then
      missing(("cannot read the SELinux boolean %s: %s"):format(name, out.stderr:match("[^\n]+") or "it is not listed"))
    end
    return { now = now == "on", at_boot = stored and stored == "on" }
  end,
}
