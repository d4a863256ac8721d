local ordered = require "facts.ansible._ordered"

--- Without the kernel's table Ansible asks `dmidecode`, and this then gives nothing.
local PROBE = [[if [ -e /sys/devices/virtual/dmi/id/product_name ]; then
  for name in sys_vendor product_name product_version; do
    echo "$(cat "/sys/devices/virtual/dmi/id/$name" 2>/dev/null)"
  done
elif ! PATH=$PATH:/sbin:/usr/sbin command -v dmidecode >/dev/null; then
  printf '\n\n\n'
fi]]

local NAMES = { "system_vendor", "product_name", "product_version" }

return fact {
  summary = "Ansible's `system_vendor`, `product_name` and `product_version`.",
  stable = true,
  command = function()
    return sh(PROBE)
  end,
  parse = function(out)
    local found, lines = {}, out.stdout:gmatch("([^\n]*)\n")
    for _, name in ipairs(NAMES) do
      local line = lines()
      found[name] = line and (line:match("^%s*(.*%S)") or "NA")
    end
    return ordered("!" .. table.concat(NAMES, " !"), found)
  end,
}
