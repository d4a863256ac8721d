local RULES = [[iptables.chain { chain = "WEB" }
iptables.rule { chain = "WEB", jump = "ACCEPT", protocol = "tcp", destination_port = { 80, 443 }, not_source = "10.9.0.1" }
iptables.rule { chain = "WEB", jump = "LOG", log_prefix = "it's $web: ", append = false,
                extras = "-m comment --comment 'a b'" }
iptables.rule { chain = "INPUT", jump = "WEB", in_interface = "lo" }
iptables.rule { chain = "INPUT", jump = "ACCEPT", source = "10.1.2.3/255.255.0.0" }
iptables.chain { chain = "FORWARD", policy = "DROP" }
iptables.rule { chain = "PREROUTING", table = "nat", jump = "REDIRECT", protocol = "tcp", destination_port = 81, to_ports = 8080 }
iptables.rule { chain = "INPUT", jump = "DROP", source = "fd00::1", version = 6 }]]

local WANTED = [[-P INPUT ACCEPT
-P FORWARD DROP
-P OUTPUT ACCEPT
-N WEB
-A INPUT -s 10.1.0.0/16 -j ACCEPT
-A INPUT -i lo -j WEB
-A WEB -m comment --comment "a b" -j LOG --log-prefix "it\'s $web: "
-A WEB ! -s 10.9.0.1/32 -p tcp -m multiport --dports 80,443 -j ACCEPT]]

local WILL = "will-change"

local function ssh(more)
  return ([[
    iptables.rule { chain = "FORWARD", jump = "ACCEPT", protocol = "tcp", destination_port = 22,
                    not_destination = "10.3.0.0/16", %s }]]):format(more)
end

local function case(name, setup)
  return {
    name = name,
    layers = "firewall",
    own_network = true,
    setup = setup .. "iptables -A INPUT -s 10.1.0.0/16 -j ACCEPT",
    script = RULES,
    plan = { WILL, WILL, WILL, WILL, "no-change", WILL, WILL, WILL },
    check = ("iptables -S >/run/rules\ndiff - /run/rules <<'END'\n%s\nEND\n"):format(WANTED)
      .. "iptables -t nat -S | grep -e '--dport 81 -j REDIRECT --to-ports 8080'\nip6tables -S | grep fd00::1/128",
    steps = {
      { script = [[iptables.rule { chain = "NONE", jump = "DROP" }]], fails = "the chain NONE does not exist" },
      { script = [[iptables.rule { chain = "INPUT", jump = "NONE" }]], fails = "the chain NONE does not exist" },
      { script = [[iptables.rule { chain = "INPUT", jump = "DROP", extras = "--nonsense" }]], fails = "--nonsense" },
      { script = [[iptables.chain { chain = "WEB", present = false }]], fails = "still has 2 rule(s)" },
      {
        script = [[iptables.chain { chain = "WEB", present = false, force = true }]],
        plan = false,
        fails = "a rule still jumps to WEB",
        check = "iptables -S | cmp - /run/rules",
      },
      {
        script = [[
          iptables.rule { chain = "OUTPUT", table = "nat", jump = "DNAT", destination = "10.7.0.1", protocol = "udp",
                          source_port = "5:9", not_out_interface = "lo", to_destination = "10.7.0.2:53" }
          iptables.rule { chain = "POSTROUTING", table = "nat", jump = "SNAT", not_destination = "10.0.0.0/8",
                          out_interface = "wan+", to_source = "10.7.0.3" }
          iptables.rule { chain = "FORWARD", jump = "ACCEPT", not_protocol = "tcp", not_in_interface = "lo" }]],
        check = [[
          iptables -t nat -C OUTPUT -d 10.7.0.1 ! -o lo -p udp --sport 5:9 -j DNAT --to-destination 10.7.0.2:53
          iptables -t nat -C POSTROUTING ! -d 10.0.0.0/8 -o wan+ -j SNAT --to-source 10.7.0.3
          iptables -C FORWARD ! -i lo ! -p tcp -j ACCEPT]],
      },
      {
        setup = "iptables -A FORWARD -m comment --comment 'the rest' -j REJECT",
        script = [[iptables.rule { chain = "FORWARD", jump = "ACCEPT", protocol = "udp" }]],
        fails = "no packet would reach the rule",
      },
      {
        script = [[iptables.rule { chain = "FORWARD", jump = "ACCEPT", not_protocol = "tcp", not_in_interface = "lo", present = false }
          iptables.rule { chain = "FORWARD", jump = "ACCEPT", protocol = "udp" }]],
        plan = { WILL, "failed" },
        fails = "no packet would reach the rule",
      },
      {
        setup = "iptables -A FORWARD ! -d 10.3.0.0/16 -p tcp --dport 22 -j ACCEPT",
        script = ssh "",
        plan = "failed",
        fails = "no packet would reach the rule",
      },
      {
        script = ssh "append = false" .. ssh "",
        plan = { WILL, "no-change" },
        check = "iptables -S FORWARD 1 | grep -e '--dport 22'",
      },
      {
        setup = "iptables -D FORWARD 1",
        script = [[iptables.rule { chain = "FORWARD", jump = "REJECT", extras = "-m comment --comment 'the rest'", present = false }]]
          .. ssh "",
        plan = { WILL, "no-change" },
        check = "! iptables -S FORWARD | grep REJECT",
      },
      {
        script = [[iptables.rule { chain = "INPUT", jump = "ACCEPT", source = "10.1.0.0/16,10.2.0.1", present = false }]],
        fails = "give each address a call of its own",
        code = 2,
      },
      { script = [[iptables.chain { chain = "WEB", policy = "DROP" }]], fails = "only a built-in chain has a policy" },
      {
        setup = "iptables -A INPUT -i lo -j WEB",
        script = [[iptables.rule { chain = "INPUT", jump = "WEB", in_interface = "lo", present = false }
          iptables.chain { chain = "WEB", present = false, force = true }
          iptables.rule { chain = "WEB", jump = "DROP", present = false }]],
        plan = { WILL, WILL, "no-change" },
        check = "iptables -S | grep 10.1.0.0\n! iptables -S | grep WEB",
      },
    },
  }
end

return {
  {
    name = "a block removes the rules and chains that it made but never the login's",
    layers = "firewall",
    own_network = true,
    setup = "iptables -A INPUT -s 10.1.0.0/16 -j ACCEPT",
    script = [[owned("rules", function()
      iptables.rule { chain = "INPUT", jump = "ACCEPT", source = "10.1.0.0/16" }
      iptables.rule { chain = "INPUT", jump = "ACCEPT", source = "10.2.0.1,10.2.0.2", comment = "a b" }
      iptables.rule { chain = "INPUT", jump = "ACCEPT", extras = "-m conntrack --ctstate ESTABLISHED" }
      for name, port in pairs { WEB = 80, SSH = "20:30" } do
        iptables.chain { chain = name }
        iptables.rule { chain = "INPUT", jump = name }
        iptables.rule { chain = name, jump = "ACCEPT", protocol = "tcp", destination_port = port }
      end
      iptables.chain { chain = "INPUT", policy = "DROP" }
    end)]],
    check = "iptables -C WEB -p tcp --dport 80 -j ACCEPT",
    steps = {
      {
        script = [[owned("rules", function()
          iptables.rule { chain = "INPUT", jump = "ACCEPT", source = "10.2.0.2/32", comment = "a b" }
        end)]],
        shows = "this login may come in by it",
        check = "iptables -S | grep 10.2.0.2\n! iptables -S | grep -e WEB -e 10.2.0.1",
      },
      {
        script = [[owned("rules", function() end)]],
        second = false,
        check = [[test "$(iptables -S | grep -v -e ^-P | xargs)" = "-N SSH -A INPUT -s 10.1.0.0/16 -j ACCEPT \
-A INPUT -m conntrack --ctstate ESTABLISHED -j ACCEPT -A INPUT -j SSH -A SSH -p tcp -m tcp --dport 20:30 -j ACCEPT"]],
      },
    },
  },
  {
    name = "a flush empties a chain or a table, unless a policy would then drop the login",
    layers = "firewall",
    own_network = true,
    setup = "iptables -N WEB; iptables -A WEB -j DROP; iptables -A INPUT -j ACCEPT; iptables -P INPUT DROP",
    script = [[iptables.flush { chain = "WEB" }]],
    check = [[test "$(iptables -S | grep -e ^-A)" = "-A INPUT -j ACCEPT"]],
    steps = {
      { script = [[iptables.flush {}]], fails = "would shut out the login", check = "iptables -C INPUT -j ACCEPT" },
      {
        script = [[iptables.chain { chain = "INPUT", policy = "ACCEPT" }
          iptables.flush {}
          iptables.rule { chain = "INPUT", jump = "ACCEPT" }]],
        plan = { WILL, WILL, WILL },
        second = false,
        check = [[test "$(iptables -S | grep -v -e ^-P | xargs)" = "-N WEB -A INPUT -j ACCEPT"]],
      },
    },
  },
  case("chains and rules come and go with nftables", ""),
  case(
    "chains and rules come and go with the legacy back end",
    "for tool in /etc/alternatives/ip*tables*; do ln -sf /usr/sbin/xtables-legacy-multi $tool; done\n"
  ),
}
