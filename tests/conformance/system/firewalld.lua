-- A client in a network namespace of its own, 10.88.0.2, reaches the host through the interface `lan`.
-- Without a limit on ICMP, each port answers at once, so a connection can be given time for a busy machine.
local CLIENT = [[
echo 0 >/proc/sys/net/ipv4/icmp_ratemask
ip netns add client
ip link add lan type veth peer name eth0 netns client
ip address add 10.88.0.1/24 dev lan; ip link set lan up
ip -n client address add 10.88.0.2/24 dev eth0; ip -n client link set eth0 up
systemd-run -q python3 -c '
import signal, socket
servers = [socket.create_server(("", port), backlog=99) for port in (80, 5000, 5001, 7001, 7002, 7003, 8001, 9000)]
signal.pause()'
cat >/usr/local/bin/reaches <<'END'
#!/bin/sh
# reaches PORT...: of the ports that listen, the client reaches exactly these.
found=$(for port in 80 5000 5001 7001 7002 7003 8001 9000; do
  ip netns exec client timeout 20 bash -c "exec 3<>/dev/tcp/10.88.0.1/$port && echo $port" 2>/dev/null &
done | sort -n | xargs)
[ "$found" = "$*" ] || { echo "it reaches: $found" >&2; exit 1; }
END
chmod +x /usr/local/bin/reaches
]]

local WARNS = [[echo 'import sys; print("a warning", file=sys.stderr)' | tee /etc/python3.*/sitecustomize.py
]]

local ENTRIES = [[
firewalld.service { service = "http" }
firewalld.port { port = "7001-7003" }
firewalld.rich_rule { rule = [=[rule accept port protocol=tcp port=8001
  source address=10.88.0.2 family='ipv4' log prefix="it's $(x)" limit value=3/minute]=] }
]]

local function app(port)
  return ([[files.put { dest = "/etc/firewalld/services/app.xml",
    content = '<service><port protocol="tcp" port="%d"/></service>' }
    firewalld.service { service = "app", zone = "office" }
  ]]):format(port)
end

-- What other programs add to the daemon alone.
local FOREIGN = [[
firewall-cmd --permanent --new-ipset=banned --type=hash:ip; firewall-cmd --reload
firewall-cmd --ipset=banned --add-entry=192.0.2.9
firewall-cmd --add-port=9000/tcp; firewall-cmd --remove-service=dhcpv6-client
firewall-cmd --add-rich-rule='rule family=ipv4 source address=192.0.2.1 log prefix="a b" drop'
firewall-cmd --policy=allow-host-ipv6 --add-forward-port=port=1:proto=tcp:toport=2
firewall-cmd --direct --add-chain ipv4 filter own
firewall-cmd --direct --add-rule ipv4 filter own 0 -m comment --comment "it's" -j RETURN
cat >/usr/local/bin/foreign <<'END'
firewall-cmd --info-zone=public; firewall-cmd --info-policy=allow-host-ipv6; firewall-cmd --info-ipset=banned
iptables -S own
END
sh /usr/local/bin/foreign >/run/foreign
]]

local STATE = [[{ firewall-cmd --get-default-zone; firewall-cmd --list-all-zones; firewall-cmd --info-service=app
  find /etc/firewalld -type f | sort | xargs md5sum; }]]

local function case(fields)
  fields.hosts, fields.layers, fields.own_network = "systemd", "firewalld", true
  return fields
end

return {
  slow = true,
  case {
    name = "entries hold in the daemon and in the files, and drift in either is mended",
    setup = CLIENT .. WARNS .. "firewall-offline-cmd --add-port=4999-5001/tcp",
    script = ENTRIES .. [[
      firewalld.port { port = "7002/tcp" }
      firewalld.port { port = 5000, present = false }
      firewalld.service { service = "dhcpv6-client", present = false }
      firewalld.interface { interface = "lan", zone = "public" }]],
    plan = { "will-change", "will-change", "will-change", "no-change", "will-change", "will-change", "will-change" },
    check = "systemctl start firewalld; firewall-cmd --query-interface=lan; reaches 80 5001 7001 7002 7003 8001",
    steps = {
      {
        -- The daemon has not read the changed file yet when the run begins.
        setup = [[firewall-cmd --remove-port=7002/tcp; firewall-cmd --add-port=9000/tcp
          sed -i 's|<service name="http"/>|<port port="5000" protocol="tcp"/>|' /etc/firewalld/zones/public.xml]],
        script = ENTRIES,
        plan = { "will-change", "will-change", "no-change" },
        second = false,
        check = [[reaches 80 5001 7001 7002 7003 8001 9000
          firewall-cmd --reload; reaches 80 5000 5001 7001 7002 7003 8001]],
      },
      {
        script = [[firewalld.rich_rule { rule = "rule port port=1 protocol=tcp allow" }]],
        plan = false,
        fails = "firewalld refuses the rule: INVALID_RULE: unknown element allow",
      },
      { script = [[firewalld.service { service = "htp" }]], plan = false, fails = "firewalld has no service htp" },
      {
        script = [[firewalld.source { source = "ipset:absent" }]],
        plan = false,
        fails = "INVALID_IPSET",
        check = "! grep -r absent /etc/firewalld/zones",
      },
      { script = [[firewalld.port { port = "90-80" }]], fails = "must be a number from 1 to 65535", code = 2 },
      {
        script = [[firewalld.service { service = "ssh", present = false }]],
        plan = false,
        fails = "firewalld would then shut out this login",
      },
      {
        script = [[owned("firewall", function()
          firewalld.port { port = 22 }
          firewalld.port { port = "8999-9000" }
          firewalld.port { port = 7001 }
        end)
        firewalld.service { service = "ssh", present = false }]],
        plan = false,
        second = false,
      },
      {
        script = [[owned("firewall", function() firewalld.port { port = 8999 } end)
          firewalld.port { port = 7002, present = false }
          firewalld.rich_rule { present = false, rule = [=[rule family="ipv4" source address="10.88.0.2"
            port port="8001" protocol="tcp" log prefix="it's $(x)" limit value="3/m" accept]=] }]],
        plan = false,
        second = false,
        shows = "this login may need it",
        check = [[reaches 80 5000 5001 7001 7003
          firewall-cmd --reload; reaches 80 5000 5001 7001 7003; firewall-cmd --query-port=8999/tcp]],
      },
    },
  },
  case {
    name = "a zone's reload keeps what others added to the daemon, and a guarded block is taken back",
    setup = CLIENT .. "systemctl start firewalld\n" .. FOREIGN,
    script = [[
      firewalld.zone { zone = "office", target = "REJECT" }
      firewalld.source { source = "10.88.0.0/24", zone = "office" }
    ]] .. app(5000),
    check = [[reaches 5000
      sh /usr/local/bin/foreign | diff /run/foreign -
      grep -F REJECT /etc/firewalld/zones/office.xml]],
    steps = {
      {
        setup = [[firewall-cmd --reload; firewall-cmd --add-port=9000/tcp
          firewall-offline-cmd --zone=work --set-target=ACCEPT
        ]] .. STATE .. " >/run/before",
        script = [[guarded({ within = 2 }, function()
          ]] .. app(5001) .. [[
          firewalld.masquerade { zone = "dmz" }
          nftables.table { family = "inet", table = "own", content = "chain unused {\n}" }
          firewalld.zone { zone = "block", default = true }
        end)]],
        plan = false,
        fails = "it took back the change to firewalld's zone block",
        hides = "could not",
        check = STATE .. " | diff /run/before -\nreaches 5000",
      },
      {
        script = [[firewalld.zone { zone = "office", present = false }]],
        plan = false,
        fails = "it still holds 10.88.0.0/24, app",
      },
      {
        setup = "echo '<zone/>' >/etc/firewalld/zones/office.xml; firewall-cmd --reload",
        script = [[firewalld.zone { zone = "office", present = false }]],
        plan = false,
        second = false,
        check = "test ! -e /etc/firewalld/zones/office.xml; ! firewall-cmd --info-zone=office",
      },
    },
  },
}
