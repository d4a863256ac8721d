-- Only the inventory's admins can log in, and only with the keys in keys/. For Debian and Ubuntu.
local reload = handler("reload sshd", function()
  systemd.service { service = "ssh", reloaded = true, validate = "sshd -t" }
end)

-- An address may open 30 connections to sshd a minute. Other packets are left to the host's other tables.
local limit = [[
set logins4 { type ipv4_addr; flags dynamic, timeout; timeout 5m; }
set logins6 { type ipv6_addr; flags dynamic, timeout; timeout 5m; }

chain input {
  type filter hook input priority filter; policy accept;
  tcp dport 22 ct state new update @logins4 { ip saddr limit rate over 30/minute burst 30 packets } drop
  tcp dport 22 ct state new update @logins6 { ip6 saddr limit rate over 30/minute burst 30 packets } drop
}]]

apt.packages { packages = "nftables" }
server.group { group = "admins" }
server.sudoers { filename = "admins", rules = "%admins ALL=(ALL:ALL) NOPASSWD: ALL" }

-- A wrong key or setting here would lock you out. Unless a new login succeeds, the host puts the old files and
-- packet rules back, and sees that sshd runs with them.
guarded({ within = 30, revert = "systemctl reload-or-restart ssh" }, function()
  -- An admin who leaves the inventory loses the account that was made here. The home stays.
  owned("admins", function()
    for _, user in ipairs(host.data.admins) do
      server.user { user = user, groups = "admins", append = true, shell = "/bin/bash" }
      server.user_authorized_keys { user = user, public_keys = "keys/" .. user .. ".pub", delete_keys = true }
    end
  end)
  -- sshd keeps the first value that it reads for a setting, hence the low number.
  files.template {
    src = "hardening.conf.j2",
    dest = "/etc/ssh/sshd_config.d/00-hardening.conf",
    mode = "644",
    validate = "sshd -t -f %s",
    _notify = reload,
  }
  nftables.table { table = "ssh_limit", content = limit }
end)
