local BOOLEANS =
  [[printf '#!/bin/sh\necho "$1 --> off"\n' >/usr/local/bin/getsebool; chmod +x /usr/local/bin/getsebool]]

local ONE_VALUE = "all entries are one fact, which each call gets whole"

return {
  own_network = true,
  {
    layers = "firewall",
    run = "slow",
    {
      [[iptables.rule { chain = "INPUT", jump = "ACCEPT", protocol = "tcp", destination_port = 8000 + n }]],
      quadratic = ONE_VALUE,
    },
    { [[iptables.chain { chain = "CHAIN" .. n }]], quadratic = ONE_VALUE },
  },
  {
    layers = "firewalls",
    slow = true,
    [[nftables.table { table = "table" .. n, content = "chain own {}" }]],
    { [[ufw.rule { port = 8000 + n, proto = "tcp" }]], quadratic = ONE_VALUE },
  },
  {
    hosts = "systemd",
    layers = "firewalld",
    quadratic = ONE_VALUE,
    slow = true,
    setup = [[for n in $(seq 101 140); do
      echo "<service><port protocol='tcp' port='8$n'/></service>" >/etc/firewalld/services/app$n.xml
    done; systemctl start firewalld]],
    [[firewalld.port { port = 8000 + 2 * n }]],
    [[firewalld.service { service = "app" .. n }]],
    [[firewalld.source { source = "10.0.0." .. n, zone = "internal" }]],
    [[firewalld.interface { interface = "lan" .. n, zone = "internal" }]],
    [[firewalld.rich_rule { rule = "rule family=ipv4 source address=10.0.0." .. n .. " accept" }]],
    [[firewalld.zone { zone = "zone" .. n }]],
  },
  { [[selinux.boolean { bool_name = "flag" .. n, value = true }]], setup = BOOLEANS },
  {
    hosts = "debian13",
    layers = "selinux",
    slow = true,
    { [[selinux.context { target = "/srv/" .. n, se_type = "httpd_sys_content_t" }]], quadratic = ONE_VALUE },
    { [[selinux.port { port_num = 18000 + n, se_type = "ssh_port_t" }]], quadratic = ONE_VALUE },
    {
      [[selinux.label { path = "/srv/" .. n, se_type = "httpd_sys_content_t" }]],
      hosts = "guest",
      own_network = false,
      setup = "cd /srv; touch $(seq 101 140)",
    },
  },
}
