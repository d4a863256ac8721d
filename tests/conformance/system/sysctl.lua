local TTL = "/proc/sys/net/ipv4/ip_default_ttl"

local function ttl(more)
  return ('server.sysctl { key = "net.ipv4.ip_default_ttl", %s }\n'):format(more)
end

--- What a boot makes of the setting, by the program that a boot runs.
local function at_boot(program, value)
  return ("echo 64 >%s\n%s || :\ngrep -x %d %s\n"):format(TTL, program, value, TTL)
end

local SYSTEMD = "/lib/systemd/systemd-sysctl --prefix=/net"

return {
  {
    name = "a setting has the last word at a boot of systemd",
    hosts = { "debian", "debian13" },
    slow_on = "debian13",
    needs = "/lib/systemd/systemd-sysctl",
    own_network = true,
    setup = [[rm -f /etc/sysctl.d/99-sysctl.conf; rm -f /sbin/init; ln -s /lib/systemd/systemd /sbin/init
      echo 'net.ipv4.ip_default_ttl = 70' >/etc/sysctl.conf]],
    script = ttl "value = 71, persist = true",
    check = at_boot(SYSTEMD, 71) .. at_boot("sysctl -p", 71),
    steps = {
      { script = ttl 'value = 9, persist = true, persist_file = "/etc/sysctl.conf"', fails = "does not read" },
      { script = ttl 'value = 9, persist = true, persist_file = "/etc/sysctl.d/zzz"', fails = "does not read" },
      {
        script = ttl 'value = 9, persist = true, persist_file = "/etc/sysctl.d/10-mine.conf"',
        fails = "zz-deploy.conf sets net.ipv4.ip_default_ttl too",
        check = "grep -x 71 " .. TTL,
      },
      { script = ttl 'value = 9, persist_file = "/etc/sysctl.d/10-mine.conf"', fails = "has no effect", code = 2 },
      { script = ttl "present = false", check = at_boot(SYSTEMD, 64) .. at_boot("sysctl -p", 64) },
      {
        setup = "ln -s ../sysctl.conf /etc/sysctl.d/99-sysctl.conf\n"
          .. "echo 'net.ipv4.ip_default_ttl = 72' >/etc/sysctl.conf; echo 72 >"
          .. TTL,
        script = ttl "value = 72, persist = true",
        first = "skipped",
      },
      {
        script = [[files.put { dest = "/etc/sysctl.d/99-tuning.conf", content = "net/ipv4/ip_default_ttl=5\n" }
          ]] .. ttl "value = 72, persist = true",
        plan = "will-change",
        check = at_boot(SYSTEMD, 72),
      },
      { script = ttl "value = 73, persist = true", check = at_boot(SYSTEMD, 73) },
      {
        script = [[server.sysctl { key = "net.ipv4.ip_local_reserved_ports", value = "9100,8081,8080,8082-8085" }
          server.sysctl { key = "net.ipv4.ip_local_port_range", value = 20000 }
          ]] .. ttl 'value = "0100"',
        check = "grep -x 8080-8085,9100 /proc/sys/net/ipv4/ip_local_reserved_ports\ngrep -x 64 " .. TTL,
      },
    },
  },
  {
    name = "the classic file has the last word where systemd does not boot",
    hosts = "alpine",
    own_network = true,
    setup = [[mkdir -p /etc/sysctl.d; echo 'net.ipv4.ip_default_ttl = 5' >/etc/sysctl.d/zzz.conf
      ip link set lo down; ip link set lo name lo.1]],
    script = ttl "value = 71, persist = true"
      .. [[server.sysctl { key = "net.ipv4.conf.lo/1.arp_ignore", value = 2, persist = true }]],
    check = "echo 0 >/proc/sys/net/ipv4/conf/lo.1/arp_ignore\n"
      .. at_boot("for file in /etc/sysctl.d/*.conf /etc/sysctl.conf; do busybox sysctl -p $file; done", 71)
      .. "grep -x 2 /proc/sys/net/ipv4/conf/lo.1/arp_ignore",
    steps = {
      {
        script = ttl 'value = 9, persist = true, persist_file = "/etc/sysctl.d/zzz.conf"',
        fails = "/etc/sysctl.conf sets net.ipv4.ip_default_ttl too",
      },
    },
  },
  {
    name = "loads a file unless the kernel has its value",
    own_network = true,
    setup = [[printf 'net.ipv4.unknown = 1\nnet.ipv4.ip_default_ttl = 70\n' >/srv/a.conf]],
    script = [[local wanted = { ["net.ipv4.ip_default_ttl"] = 70 }
server.sysctl_load { path = "/srv/a.conf", unless = wanted, ignore_unknown = true }
server.sysctl { key = "net.ipv4.ip_default_ttl", value = 70 }
server.sysctl { key = "net.ipv4.unknown", value = 1, ignore_unknown = true }]],
    plan = { "will-change", "no-change", "no-change" },
    check = [[test "$(cat /proc/sys/net/ipv4/ip_default_ttl)" = 70]],
    steps = {
      { script = [[server.sysctl_load { path = "/srv/a.conf" }]], fails = "unknown" },
      { setup = "echo net.ipv4.ip_default_ttl = many >/srv/a.conf", fails = "Invalid argument" },
    },
  },
}
