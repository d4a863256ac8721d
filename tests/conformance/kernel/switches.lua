return {
  slow = true,
  {
    name = "booleans, modules and settings hold after a boot",
    hosts = "guest",
    layers = "selinux",
    ignore_writes = "/var/lib/selinux/default/semanage.read.LOCK",
    setup = [[modprobe dummy; echo dummy | tee -a /etc/modules >/etc/modules-load.d/net.conf]],
    script = [[selinux.boolean { bool_name = "allow_ptrace", value = true, persistent = true }
      server.modprobe { module = "rtnl-link-dummy", present = false, persist = true }
      server.modprobe { module = "br-netfilter", persist = true }
      server.sysctl { key = "net.bridge.bridge-nf-call-arptables", value = 0, persist = true }
      server.sysctl { key = "vm.lowmem_reserve_ratio", value = "0x80", persist = true }
      assert(host:get(facts.server.selinux()) == "permissive")]],
    reboot = true,
    check = [[getsebool allow_ptrace | grep ' on$'
      test ! -d /sys/module/dummy
      grep -x 0 /proc/sys/net/bridge/bridge-nf-call-arptables
      grep -w ^128 /proc/sys/vm/lowmem_reserve_ratio]],
  },
}
