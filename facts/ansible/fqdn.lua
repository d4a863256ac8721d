local PROBE = [[name=$(uname -n) || exit
echo "$name"
address=$({ getent ahosts "$name" || getent hosts "$name"; } 2>/dev/null | { read -r first _; echo "$first"; })
[ -z "$address" ] || getent hosts "$address" || true]]

return fact {
  summary = "Ansible's `fqdn` and `domain`: the first name with a dot that the host's own address has.",
  requires = "getent",
  paths = { "/etc/hosts", "/etc/hostname" },
  stable = true,
  command = function()
    return sh(PROBE)
  end,
  parse = function(out)
    local names = out.stdout:match("\n%S+([^\n]*)") or out.stdout
    local fqdn = names:match("%S*%.%S*") or names:match("%S+")
    return { fqdn = fqdn, domain = fqdn:match("%.(.*)") or "" }
  end,
}
