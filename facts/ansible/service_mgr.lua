local PROBE = [[PATH=$PATH:/sbin:/usr/sbin
read -r first 2>/dev/null </proc/1/comm
has_systemctl() { command -v systemctl >/dev/null; }
case $first in
  openrc-init | runit-init) echo "${first%-init}";;
  procd) echo openwrt_init;;
  svscan) echo svc;;
  '' | init | *sh)
    if has_systemctl && [ -d /run/systemd/system ]; then echo systemd
    elif [ -e /sbin/initctl ] && [ -d /etc/init ]; then echo upstart
    elif [ -e /sbin/openrc ]; then echo openrc
    elif has_systemctl && readlink /sbin/init | grep -q 'systemd$'; then echo systemd
    elif [ -d /etc/init.d ]; then echo sysvinit
    elif [ -d /etc/dinit.d ]; then echo dinit
    else echo service; fi;;
  *) echo "$first";;
esac]]

return fact {
  summary = "Ansible's `service_mgr`. Unlike the `init` of `facts.server.os`, it may be one that is only installed.",
  stable = true,
  command = function()
    return sh(PROBE)
  end,
  parse = function(out)
    return { service_mgr = out.stdout:match("[^\n]+") }
  end,
}
