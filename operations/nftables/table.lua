local load = require "operations.nftables._load"
local manager = require "deploy.tools.systemd_manager"
local nft = require "deploy.tools.nft"
local text = require "operations.nftables._text"

local UNITS = "/etc/systemd/system"

-- nftables.service is not enabled: that would load the host's own file, which flushes every table.
local UNIT = [[# Written by deploy.
[Unit]
Description=The nftables table %s %s
DefaultDependencies=no
After=local-fs.target nftables.service
Wants=network-pre.target
Before=network-pre.target

[Service]
Type=oneshot
ExecStart=nft -f %s

[Install]
WantedBy=sysinit.target
]]

-- So a start or a reload of that service loads the table again. A failure must not stop the service, which flushes too.
local DROP_IN = [[# Written by deploy.
[Service]
ExecStartPost=-nft -f %s
ExecReload=-nft -f %s
]]

local reload_units = operation {
  observe = function()
    return { service = facts.systemd.unit("nftables.service") }
  end,
  plan = function(args, seen)
    if not seen.service.stale then
      return nil
    end
    local reload = manager.reload({}, args.drop_in)
    reload.run.writes, reload.run.revert = { args.drop_in }, "systemctl daemon-reload"
    return reload
  end,
}

return operation {
  summary = "Keep one nftables table equal to the given rules, or absent, and leave the other tables.",
  details = "The kernel's live rules are compared with what it makes of `content` in an empty network namespace, and "
    .. "replaced in one transaction. The values of counters and quotas are not compared, and start anew with a change. "
    .. "A set with the flag `dynamic` or `timeout`, or that a rule adds to, keeps what was added at run time; "
    .. "any other holds exactly what `content` says. Outside `guarded`, a table whose input or output chain "
    .. "surely shuts out a new login like this one is refused. In `guarded` it needs no `revert`.",
  example = [=[nftables.table {
  family = "inet",
  table = "firewall",
  content = [[
    chain input {
      type filter hook input priority filter; policy drop;
      ct state established,related accept
      iifname "lo" accept
      meta l4proto { icmp, ipv6-icmp } accept
      tcp dport { 22, 443 } accept
    }]],
}]=],
  subject = "table",
  args = {
    family = { "string", default = "inet", choices = nft.FAMILIES, doc = "inet is for both IPv4 and IPv6." },
    table = { "string", required = true, doc = "Its name." },
    content = {
      "content",
      doc = "Its chains, sets and other objects, with or without `table FAMILY NAME { }` around them: text, or "
        .. "`controller.file(PATH)`. It may hold no secret.",
    },
    persist = {
      "boolean",
      default = true,
      doc = "Keeps it in `/etc/nftables.d/FAMILY-NAME.nft`, which the unit `nftables-FAMILY-NAME` loads at boot, and "
        .. "`nftables.service` after each start or reload. Without systemd, have the host's own file include that. "
        .. "false removes the file and the unit.",
    },
    present = { "boolean", default = true, doc = "false removes the table, its file and its unit." },
  },
  prepare = function(args)
    if not regex.test([[\A[A-Za-z_][A-Za-z0-9_.-]{0,99}\z]], args.table) then
      refuse(("%q is not the name of a table: a letter, and then letters, digits, _, . or -"):format(args.table))
    elseif args.present and not args.content then
      refuse("nftables.table needs `content`, unless `present = false`")
    end
    args.file = ("/etc/nftables.d/%s-%s.nft"):format(args.family, args.table)
    args.drop_in = ("%s/nftables.service.d/%s-%s.conf"):format(UNITS, args.family, args.table)
    args.text, args.is_guarded = args.present and text.of(args), is_guarded()
  end,
  observe = function(args)
    return {
      units = fs.lookup(UNITS, { follow = true }),
      manager = fs.lookup("/run/systemd/system"),
      live = facts.nftables.table(args.family, args.table),
    }
  end,
  owns = function(args, seen)
    local name = args.family .. " " .. args.table
    return args.present
        and {
          kind = "nftables.table",
          id = name,
          label = "the table " .. name,
          exists = seen.live ~= false,
          args = { family = args.family, table = args.table },
          found = seen.live and { digest = nft.digest(seen.live) },
        }
      or nil
  end,
  steps = function(args, seen)
    local name = ("nftables-%s-%s.service"):format(args.family, args.table)
    local unit, link = UNITS .. "/" .. name, UNITS .. "/sysinit.target.wants/" .. name
    if not (args.present and args.persist) then
      return {
        step(load, args),
        step("files.link", { path = link, present = false }),
        step("files.file", { path = unit, present = false }),
        step("files.file", { path = args.drop_in, present = false }),
        step("files.file", { path = args.file, present = false }),
      }
    end
    local steps = { step(load, args), step("files.put", { dest = args.file, content = args.text, mode = "600" }) }
    if seen.units.type then
      steps[3] =
        step("files.put", { dest = unit, content = UNIT:format(args.family, args.table, args.file), mode = "644" })
      steps[4] = step("files.link", { path = link, target = unit })
      steps[5] =
        step("files.put", { dest = args.drop_in, content = DROP_IN:format(args.file, args.file), mode = "644" })
      steps[6] = seen.manager.type and step(reload_units, args) or nil
    end
    return steps
  end,
}
