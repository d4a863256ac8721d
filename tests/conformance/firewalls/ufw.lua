-- A client in a network namespace of its own connects to the host's ports 8001 to 8003, by IPv4 and IPv6.
local CLIENT = [[
ip netns add client
ip link add lan type veth peer name lan netns client
ip address add 10.9.0.1/24 dev lan
ip address add fd09::1/64 dev lan nodad
ip -n client address add 10.9.0.2/24 dev lan
ip -n client address add fd09::2/64 dev lan nodad
ip link set lan up
ip -n client link set lan up
for port in 8001 8002 8003; do busybox httpd -p $port -h /srv; done
cat >/usr/local/bin/open-ports <<'END'
#!/bin/sh
for address in 4=10.9.0.1 '6=[fd09::1]'; do for port in 8001 8002 8003; do
  nsenter --net=/run/netns/client curl -gs -o /dev/null --connect-timeout 1 "http://${address#*=}:$port/" &&
    echo "${address%=*}:$port" &
done; done | sort | xargs
END
chmod +x /usr/local/bin/open-ports
for try in 1 2 3 4 5; do [ "$(open-ports | wc -w)" != 6 ] || break; done
]]

local function open(ports)
  return ('open-ports | tee /dev/stderr | grep -qx "%s"\n'):format(ports)
end

local STATE = "{ iptables -S; ip6tables -S; cat /etc/ufw/*.rules /etc/ufw/ufw.conf /etc/default/ufw; ls -A /etc/ufw; }"
local SAVE, UNCHANGED = STATE .. " >/run/before\n", STATE .. " | diff /run/before -\n"

local SSH = 'ufw.rule { port = "ssh" }\n'
local ON = 'ufw.state { enabled = true, incoming = "deny", outgoing = "allow" }\n'
local SITE = SSH
  .. [[ufw.rule { action = "allow", port = 8001, proto = "tcp", comment = 'the "shop" $(x) é' }
ufw.rule { port = { 8002, "90:99" }, proto = "tcp", from = "10.9.0.77/255.255.255.0" }
ufw.rule { port = 8003, from = "FD09:0::2/128", interface = "lan", log = true }
]]
  .. ON
local SITE_PORTS = open "4:8001 4:8002 6:8001 6:8003"

local WILL, NO = "will-change", "no-change"
local ONE_CLIENT = [[ufw.rule { port = 8001, proto = "tcp", from = "10.9.0.2" }
ufw.rule { action = "deny", port = 8001, proto = "tcp" }]]
local BAN = 'ufw.rule { action = "reject", from = "10.9.0.2", insert = 1 }'

local function refused(script, fails, code)
  return { script = script, fails = fails, code = code, plan = false }
end

local function case(fields)
  fields.layers, fields.own_network = "firewalls", true
  return fields
end

return {
  case {
    name = "a role that turns ufw on and never lets the login in fails, and leaves it off",
    slow = true,
    files = { ["roles/wall/tasks/main.yml"] = "- ufw: state=enabled\n- ufw: rule=allow port=80" },
    script = [[ansible.role { role = "wall" }]],
    fails = "would then shut out this login",
    plan = false,
    check = "ufw status | grep inactive",
  },
  case {
    name = "a new ufw is enabled before it has any rule",
    slow = true,
    script = [[ufw.state { enabled = true, incoming = "allow" }]],
    check = "ufw status | grep -w active\nip6tables -C ufw6-user-limit-accept -j ACCEPT",
  },
  case {
    name = "a reload reads before.rules again and a reset leaves no rule",
    slow = true,
    setup = [[ufw allow 22; ufw --force enable
      sed -i 's/^COMMIT/-A ufw-before-input -s 10.7.0.1 -j DROP\n&/' /etc/ufw/before.rules]],
    script = "ufw.reload {}",
    second = false,
    check = "iptables -C ufw-before-input -s 10.7.0.1 -j DROP",
    steps = {
      {
        script = "ufw.reset {}",
        second = false,
        check = "ufw status | grep inactive\nufw show added | grep None",
      },
    },
  },
  case {
    name = "rules decide real connections and drift is repaired",
    slow = true,
    data = [[ssh_user = "ops", _sudo = true]],
    setup = CLIENT .. "iptables -N OTHER; iptables -A INPUT -j OTHER",
    script = SITE,
    plan = WILL,
    check = SITE_PORTS .. [[ufw status | grep -F 'the "shop" $(x) é']],
    steps = {
      {
        setup = "iptables -P INPUT ACCEPT; iptables -F; iptables -A INPUT -j OTHER; ufw status | grep 'Status: active'",
        plan = { WILL, NO, NO, NO, NO },
        plan_shows = "the IPv4 rules differ",
        check = SITE_PORTS .. "iptables -C INPUT -j OTHER",
      },
      {
        setup = "ip6tables -I ufw6-user-input -j ACCEPT",
        script = ON,
        plan_shows = "the IPv6 rules differ in ufw6-user-input",
        check = SITE_PORTS,
      },
      {
        setup = "ufw delete 2 <<END\ny\nEND\nufw deny from 10.9.0.0/24 to any port 90:99,8002 proto tcp",
        script = SITE,
        plan = { NO, WILL, WILL, NO, NO },
        check = SITE_PORTS,
      },
      { script = ONE_CLIENT, plan = WILL, check = open "4:8001 4:8002 6:8003" },
      {
        setup = "ufw delete allow from 10.9.0.2 to any port 8001 proto tcp",
        plan_shows = "it is an exception to `deny 8001/tcp`",
        second = false,
        check = open "4:8001 4:8002 6:8003",
      },
      {
        setup = "ufw delete allow from 10.9.0.2 to any port 8001 proto tcp; ufw allow 8001/tcp",
        script = BAN,
        check = open "6:8001 6:8003",
      },
      {
        setup = "ufw delete reject from 10.9.0.2; ufw reject from 10.9.0.2",
        plan_shows = "it stands after",
        check = open "6:8001 6:8003",
      },
      {
        script = [[ufw.rule { action = "reject", from = "10.9.0.2", present = false }
          ufw.rule { action = "deny", port = 8001, proto = "tcp", present = false }
          ufw.rule { port = 8003, from = "fd09::2", interface = "lan", present = false }
          ufw.rule { action = "deny", port = "8000:8001", proto = "tcp", insert = 2 }
          ufw.state { incoming = "reject", routed = "allow", logging = "medium" }]],
        plan = { WILL, NO, WILL, WILL, WILL },
        check = open "4:8002" .. "ufw status verbose | grep 'on (medium)'\niptables -S | grep -e '-P FORWARD ACCEPT'",
      },
      {
        setup = "sed -i s/ENABLED=yes/ENABLED=no/ /etc/ufw/ufw.conf",
        script = 'ufw.state { logging = "medium" }',
        first = "skipped",
      },
    },
    remove = "ufw.state { enabled = false }",
    check_removed = open "4:8001 4:8002 4:8003 6:8001 6:8002 6:8003",
  },
  case {
    name = "profiles and directions are ufw's own rules",
    script = [[files.put { dest = "/etc/ufw/applications.d/shop", content = "[My Shop]\ntitle=t\ndescription=d\nports=8001/tcp|53\n" }
      ufw.rule { action = "limit", app = "my shop" }
      ufw.rule { app = "OpenSSH", to = "@HOST@" }
      ufw.rule { action = "deny", direction = "out", interface = "eth1", port = 25, from_port = 26, log = "all" }
      ufw.rule { direction = "routed", interface = "wg0", out_interface = "eth0", proto = "gre", from = "10.8.0.0/16" }
      ufw.state { enabled = true, logging = "off" }]],
    check = [[ufw show added | sed 1d >/run/added
diff - /run/added <<END
ufw limit 'My Shop'
ufw allow to @HOST@ app OpenSSH
ufw deny out on eth1 log-all from any port 26 to any port 25
ufw route allow in on wg0 out on eth0 from 10.8.0.0/16 proto gre
END]],
    steps = {
      {
        setup = "sed -i s/8001/8002/ /etc/ufw/applications.d/shop",
        script = [[ufw.rule { app = "My Shop" }]],
        check = [[ip6tables -S ufw6-user-input 1 | grep -e '--dport 8002'
          iptables -S ufw-user-input 1 | grep -e '--dport 8002'
          ! grep 8001 /etc/ufw/user.rules /etc/ufw/user6.rules]],
      },
    },
    remove = [[ufw.rule { app = "My Shop", present = false }
      ufw.rule { action = "deny", direction = "out", interface = "eth1", port = 25, from_port = 26, present = false }
      ufw.rule { direction = "routed", interface = "wg0", out_interface = "eth0", proto = "gre", from = "10.8.0.0/16", present = false }]],
    check_removed = [[test "$(ufw show added | sed 1d)" = 'ufw allow to @HOST@ app OpenSSH']],
  },
  case {
    name = "bad rules and lockouts are refused and change nothing",
    setup = SAVE,
    script = ON,
    plan = "failed",
    fails = "would then shut out this login",
    check = UNCHANGED,
    steps = {
      { script = SSH .. ON, second = false },
      { setup = SAVE, script = 'ufw.rule { port = "ssh", present = false }', fails = "would then shut out this login" },
      refused('ufw.rule { action = "deny", from = "10.77.0.0/16", insert = 1 }', "would then shut out this login"),
      refused('ufw.rule { action = "deny", port = "ssh", from = "10.1.1.1", insert = 2 }', "no packet would reach"),
      refused('ufw.rule { app = "Nothing" }', 'no profile "Nothing"'),
      refused('ufw.rule { port = "nothing" }', "/etc/services has no nothing"),
      refused("ufw.rule { port = 70000 }", "is not a port", 2),
      refused('ufw.rule { port = "80:90" }', "need `proto", 2),
      refused('ufw.rule { from = "10.0.0.256" }', "is not an IP address", 2),
      refused('ufw.rule { from = "10.0.0.1", to = "::1" }', "one IP version", 2),
      refused('ufw.rule { port = nil, proto = "tcp" }', "would match every port", 2),
      { script = 'ufw.rule { port = 80, interface = "proto" }', fails = "ERROR", check = UNCHANGED },
      {
        setup = "sed -i 's/^COMMIT/-A ufw-before-input --nonsense\\n&/' /etc/ufw/before.rules\n" .. SAVE,
        script = 'ufw.state { incoming = "reject" }',
        fails = "Problem running '/etc/ufw/before.rules'",
        check = UNCHANGED,
      },
    },
  },
  case {
    name = "a guard puts back the files and the kernel's rules",
    slow = true,
    data = [[ssh_user = "ops", _sudo = true]],
    setup = "ufw allow 8001; iptables -A INPUT -p tcp --dport 81 -j DROP\n" .. SAVE,
    script = 'guarded({ within = 2 }, function() ufw.rule { port = 80 } ufw.state { enabled = true, incoming = "reject" } end)',
    departs = true,
    fails = "iptables, ip6tables",
    check = UNCHANGED,
    steps = {
      { script = "guarded({}, function()\n" .. ON .. SSH .. "end)", check = "ufw status | grep '^22/tcp  *ALLOW'" },
    },
  },
  case {
    name = "a block removes the rules that it made but never the login's",
    setup = CLIENT .. "ufw allow from 0.0.0.0/0 to any port 8001",
    script = 'owned("ports", function()\n' .. SSH .. [[
      ufw.rule { port = 8001 }
      ufw.rule { port = 8002, proto = "tcp", from = "10.9.0.2/24" }
      ufw.rule { port = 8003, proto = "tcp" }
      ufw.rule { app = "www", from = "10.9.0.2" }
      ufw.rule { port = 9, from = "10.9.0.2" }
      for last = 3, 4 do ufw.rule { port = 8002, proto = "tcp", from = "192.0.2." .. last } end
    end)]] .. ON,
    second = false,
    check = open "4:8001 4:8002 4:8003 6:8001 6:8003",
    steps = {
      {
        setup = "ufw deny from 10.9.0.2 to any port 9",
        script = [[owned("ports", function()
          ufw.rule { port = 22, proto = "tcp", from = "10.77.0.0/16" }
          ufw.rule { port = "8002", proto = "tcp", from = "10.9.0.0/255.255.255.0", comment = "kept" }
          ufw.rule { port = 8002, proto = "tcp", from = "192.0.2.3", _if = function() return false end }
        end)]],
        shows = { "its action is now deny", "ufw.rule allow 22/tcp from 10.77.0.0/16" },
        check = open "4:8001 4:8002" .. [[ufw status >/run/status; grep -F 192.0.2.3 /run/status
          ! grep -e WWW -e '^22.*Anywhere' -e 192.0.2.4 /run/status]],
      },
      {
        script = [[owned("ports", function() end)]],
        shows = "this login comes in by it",
        second = false,
        check = open "4:8001" .. "ufw status | grep '^22/tcp .*10.77.0.0/16'",
      },
    },
  },
  case {
    name = "it comes back after a reboot",
    hosts = "systemd",
    script = SSH .. ON,
    reboot = true,
    check = "iptables -S | grep -e '-P INPUT DROP'\niptables -C ufw-user-input -p tcp --dport 22 -j ACCEPT",
  },
}
