local ufw = require "deploy.tools.ufw"

local PROBE = ufw.IF_INSTALLED
  .. [[grep -h '' "$@" || exit
[ -d /proc/sys/net/ipv6 ] || echo IPV6=no
if [ -d /run/systemd/system ] && [ "$(systemctl is-enabled ufw.service 2>/dev/null)" = disabled ]; then
  systemctl show -p FragmentPath ufw.service
fi]]

local POLICIES = { accept = "allow", drop = "deny", reject = "reject" }

return fact {
  summary = "ufw's settings: `enabled`, the policies `incoming`, `outgoing` and `routed`, `logging` and `ipv6`. "
    .. "It is false without ufw.",
  details = "They are those of its files; `facts.ufw.drift` says whether the kernel has them. "
    .. "`disabled_unit` is the path of its unit if systemd would not start that at boot, and otherwise false.",
  example = [[host:get(facts.ufw.state())]],
  paths = { ufw.UNIT_LINK, table.unpack(ufw.SETTINGS) },
  command = function()
    return sh(PROBE, table.unpack(ufw.SETTINGS))
  end,
  parse = function(out)
    if out.stdout == "" then
      return false
    end
    local values = ufw.settings(out.stdout)
    local state = { enabled = values.enabled == "yes", ipv6 = values.ipv6 == "yes", logging = values.loglevel or "low" }
    for name, chain in pairs { incoming = "input", outgoing = "output", routed = "forward" } do
      local key = ("default_%s_policy"):format(chain)
      state[name] = POLICIES[values[key]]
        or refuse(key:upper() .. " in /etc/default/ufw must be ACCEPT, DROP or REJECT")
    end
    state.disabled_unit = out.stdout:match("\nFragmentPath=(/[^\n]*)") or false
    return state
  end,
}
