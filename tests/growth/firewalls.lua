local BOOLEANS =
  [[printf '#!/bin/sh\necho "$1 --> off"\n' >/usr/local/bin/getsebool; chmod +x /usr/local/bin/getsebool]]

return {
  own_network = true,
  {
    layers = "firewall",
    run = "slow",
    {
      [[iptables.rule { chain = "INPUT", jump = "ACCEPT", protocol = "tcp", destination_port = 8000 + n }]],
      quadratic_run = "each change is verified by listing the chain again",
    },
    [[iptables.chain { chain = "CHAIN" .. n }]],
  },
  {
    layers = "firewalls",
    slow = true,
    [[nftables.table { table = "table" .. n, content = "chain own {}" }]],
    {
      [[ufw.rule { port = 8000 + n, proto = "tcp" }]],
      quadratic = "the rules are in order, so each call has the list searched for its place and made anew",
      long = true,
    },
  },
  {
    hosts = "systemd",
    layers = "firewalld",
    slow = true,
    long = true,
    setup = [[for n in $(seq 101 170); do
      echo "<service><port protocol='tcp' port='8$n'/></service>" >/etc/firewalld/services/app$n.xml
    done; systemctl start firewalld]],
    [[firewalld.port { port = 8000 + 2 * n }]],
    [[firewalld.service { service = "app" .. n }]],
    [[firewalld.source { source = "10.0.0." .. n, zone = "internal" }]],
    [[firewalld.interface { interface = "lan" .. n, zone = "internal" }]],
    [[firewalld.rich_rule { rule = "rule family=ipv4 source address=10.0.0." .. n .. " accept" }]],
    {
      [[firewalld.zone { zone = "zone" .. n }]],
      quadratic = "a new zone takes a reload, after which the entries of every zone are put back",
      long = false,
    },
  },
  { [[selinux.boolean { bool_name = "flag" .. n, value = true }]], setup = BOOLEANS },
  {
    hosts = "debian13",
    layers = "selinux",
    slow = true,
    {
      [[selinux.context { target = "/srv/" .. n, se_type = "httpd_sys_content_t" }]],
      quadratic = "the last pattern that matches counts, so each is compared with all others for one that hides it",
    },
    { [[selinux.port { port_num = 18000 + n, se_type = "ssh_port_t" }]], long = true },
    {
      [[selinux.label { path = "/srv/" .. n, se_type = "httpd_sys_content_t" }]],
      hosts = "guest",
      own_network = false,
      setup = "cd /srv; touch $(seq 101 140)",
    },
  },
}
