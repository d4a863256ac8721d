local function table_with(rules, more)
  return ([=[nftables.table { family = "inet", table = "web", %s content = [[
    define ssh = 22
    counter seen {}
    set admins { type ipv4_addr; flags interval; elements = { 10.77.0.0/16, 192.0.2.1 } }
    set banned { type ipv4_addr; flags timeout; }
    set clients { type ipv4_addr . inet_service; flags dynamic; }
    chain input {
      type filter hook input priority 0; policy drop; # a { in a comment
      counter name seen
      ct state vmap { established : accept, related : accept, invalid : drop }
      ip saddr @banned reject
      ct state new add @clients { ip saddr . tcp dport counter }
      iif eth0 ip saddr @admins tcp dport $ssh counter accept comment "it's {ours"
      %s
      reject
    }]] }]=]):format(more or "", rules)
end

local FIRST, SECOND = table_with "tcp dport 8001 accept", table_with "tcp dport { 8002, 9000-9010 } accept"

--- The controller connects, before the step that this is given to.
local function open(ports)
  return ([[test "$(for port in 8001 8002; do curl -s -o /dev/null -m 5 http://@HOST@:$port/ && echo $port; done | xargs)" = "%s"]]):format(
    ports
  )
end

local CHANGED = "executed-changed"
local SAVE, UNCHANGED = "nft -s list ruleset >/run/before\n", "nft -s list ruleset | diff /run/before -\n"
local NO_FILES = "! find /etc/nftables.d /etc/systemd/system | grep inet-web"

local function chain(rules, policy, hook)
  return ("nftables.table { table = 'web', content = [[chain input { type filter hook %s priority 0; policy %s;\n%s\n}]] }"):format(
    hook or "input",
    policy or "drop",
    rules
  )
end

local function refused(script, fails, code)
  return { script = script, fails = fails, code = code, plan = false }
end

local function blocks(elements)
  return ([[nftables.table { table = "web", content = "table inet web {\r\n map m { type ipv4_addr : mark; flags timeout; %s\r\n }\r\n}" }]]):format(
    elements
  )
end

local function case(fields)
  fields.layers, fields.own_network = "firewalls", true
  return fields
end

return {
  case {
    name = "the live table is compared and replaced, and others are left",
    data = [[ssh_user = "ops", _sudo = true]],
    setup = [[nft 'add table inet other; add chain inet other keep'
      for port in 8001 8002; do busybox httpd -p $port -h /srv; done]],
    script = FIRST,
    plan = "will-change",
    check = "nft list chain inet other keep",
    steps = {
      {
        controller = open "8001",
        setup = "nft 'add element inet web banned { 192.0.2.7 timeout 1h, 192.0.2.8, 192.0.2.9, 192.0.2.10 }'",
        first = "skipped",
      },
      {
        script = SECOND,
        plan_shows = "chain input: tcp dport 8001 accept",
        check = [[nft list set inet web banned | grep '192.0.2.7 timeout 1h expires'
          nft get element inet web banned '{ 192.0.2.8, 192.0.2.9, 192.0.2.10 }'
          nft list set inet web clients | grep -F '. 8001 counter']],
      },
      { controller = open "8002", setup = "nft insert rule inet web input tcp dport 8001 accept", first = CHANGED },
      {
        controller = open "8002",
        setup = "nft add element inet web admins '{ 192.0.2.5 }'",
        plan_shows = "set admins: 192.0.2.5",
        check = "! nft list set inet web admins | grep 192.0.2.5",
      },
      { setup = "nft add table inet web '{ flags dormant; }'", first = CHANGED },
      { controller = open "8002", setup = "nft delete table inet web", first = CHANGED },
      { controller = open "8002", script = blocks "elements = { 10.0.0.1 : 1, 10.0.0.2 : 2 }", first = CHANGED },
      {
        setup = "nft add element inet web m '{ 10.0.0.3 : 3 }'; nft delete element inet web m '{ 10.0.0.2 }'",
        check = [[test "$(nft list map inet web m | grep -o '10.0.0..' | sort | xargs)" = '10.0.0.1 10.0.0.2 10.0.0.3']],
      },
      {
        script = blocks "",
        check = [[test "$(nft list map inet web m | grep -o '10.0.0..')" = 10.0.0.3]],
      },
    },
    remove = [[nftables.table { table = "web", present = false }]],
    check_removed = 'test "$(nft list tables)" = "table inet other"\nnft list chain inet other keep\n' .. NO_FILES,
  },
  case {
    name = "bad rules and lockouts are refused and change nothing",
    setup = "iptables -A INPUT -p tcp -m multiport --dports 81,82 -j DROP\n" .. SAVE,
    script = chain "tcp dport 22 accept\ntcp dport 80 acept",
    plan = "failed",
    fails = "nft refuses line 3 of `content`, `tcp dport 80 acept`",
    steps = {
      refused(chain "tcp dport 22 accept\njump nowhere", "nft refuses line 3"),
      refused(
        [[nftables.table { table = "web", content = "} flush ruleset; table inet web {" }]],
        "reaches outside",
        2
      ),
      refused([[nftables.table { table = "web", content = "flush ruleset\ntable inet web {}" }]], "reaches outside", 2),
      refused([[nftables.table { table = "web", content = "table ip other {\n}" }]], "defines the table ip other", 2),
      refused([[nftables.table { table = "a; flush ruleset", content = "" }]], "is not the name of a table", 2),
      refused([[nftables.table { family = "ip", table = "filter", content = "" }]], "iptables keeps its rules"),
      refused(
        chain "ct state established,related accept\niif lo accept\nudp dport 22 accept\ntcp dport { 80, 443 } counter accept",
        "would shut out this login"
      ),
      refused(chain("ip saddr != 192.0.2.0/24 tcp dport 20-30 log reject", "accept"), "would shut out this login"),
      {
        script = chain("tcp dport 53 accept", "drop", "output"),
        fails = "would shut out this login",
        check = UNCHANGED .. NO_FILES,
      },
      {
        script = "guarded({ within = 2 }, function() " .. chain "ct state established accept\nreject" .. " end)",
        fails = "put back the rules of nft",
        check = UNCHANGED .. NO_FILES,
      },
      {
        script = chain "ip saddr . tcp dport { 10.77.0.0/16 . 22 } jump ssh\n}\nchain ssh { limit rate 900/second accept",
        check = "nft list chain inet web ssh",
      },
    },
  },
  case {
    name = "a block removes the tables that it made",
    setup = "nft add table inet old",
    script = [[owned("tables", function()
      for _, name in ipairs { "web", "old", "changed", "kept" } do
        nftables.table { table = name, content = "chain c {\n}" }
      end
    end)]],
    check = "nft list chain inet web c",
    steps = {
      {
        setup = "nft add chain inet changed theirs",
        files = { ["kept.nft"] = "table inet kept {\n  chain d {\n  }\n}\n" },
        script = [[owned("tables", function() nftables.table { table = "kept", content = controller.file "kept.nft" } end)]],
        shows = "its rules have changed since",
        check = "nft list chain inet kept d\n! nft list table inet web || exit 1\n" .. NO_FILES,
      },
      {
        script = [[owned("tables", function() end)]],
        second = false,
        check = [[test "$(nft list tables | sort | xargs)" = "table inet changed table inet old"]],
      },
    },
  },
  case {
    name = "the table outlasts the host's own service, which flushes every table",
    hosts = "systemd",
    setup = "systemctl start nftables",
    script = "guarded({ within = 60 }, function() " .. FIRST .. " end)",
    check = "for verb in reload restart; do systemctl $verb nftables; nft list chain inet web input | grep 'dport 8001'; done",
  },
  case {
    name = "the table comes back after a reboot",
    hosts = "systemd",
    setup = "systemctl enable nftables",
    script = FIRST,
    reboot = true,
    check = "nft list chain inet web input | grep 'dport 8001'\nnft list table inet filter",
    remove = table_with("tcp dport 8001 accept", "persist = false,"),
    check_removed = "nft list table inet web\n" .. NO_FILES,
  },
}
