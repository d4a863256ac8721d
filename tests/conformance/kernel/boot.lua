-- The one guest that every run of the tests boots. Each operation and step here costs seconds.
return {
  slow = true,
  {
    name = "what is kept for a boot holds after one",
    hosts = "guest",
    layers = "selinux",
    setup = [[mkfs.xfs -q -L data /dev/vda
      echo 'vm.swappiness = 90' >/etc/sysctl.d/99-tuning.conf]],
    script = [[server.sysctl { key = "vm.swappiness", value = 7, persist = true }
      server.modprobe { module = "dummy", persist = true }
      server.mount { path = "/data", device = "LABEL=data", options = "noatime", persist = true }]],
    reboot = true,
    check = [[grep -x 7 /proc/sys/vm/swappiness
      test -d /sys/module/dummy
      findmnt -t xfs -O noatime /data
      test "$(stat -c %C /etc/shadow)" = system_u:object_r:shadow_t:s0]],
  },
}
