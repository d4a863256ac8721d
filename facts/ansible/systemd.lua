local ordered = require "facts.ansible._ordered"

return fact {
  summary = "Ansible's `systemd`, with its version and features, on a host that runs it.",
  command = function()
    return sh "if [ -d /run/systemd/system ] && command -v systemctl >/dev/null; then systemctl --version; fi"
  end,
  parse = function(out)
    local version, features = out.stdout:match("^systemd (%d+)[^\n]*\n([^\n]*)")
    local found = version and ordered("features version", { features = features, version = tonumber(version) })
    return ordered("systemd", { systemd = found })
  end,
}
