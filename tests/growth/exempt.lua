-- The operations of which a script cannot have many, with the reason.
local WHOLE_HOST = "it acts on all of a host's packages at once"
local ONE_SETTING = "a host has one"

return {
  ["apk.update"] = WHOLE_HOST,
  ["apk.upgrade"] = WHOLE_HOST,
  ["apt.architecture"] = "a host can run only a few",
  ["apt.autoremove"] = WHOLE_HOST,
  ["apt.clean"] = WHOLE_HOST,
  ["apt.dist_upgrade"] = WHOLE_HOST,
  ["apt.update"] = WHOLE_HOST,
  ["apt.upgrade"] = WHOLE_HOST,
  ["dnf.update"] = WHOLE_HOST,
  ["docker.prune"] = "it acts on all that the engine has",
  ["firewalld.masquerade"] = "a zone has one",
  ["iptables.flush"] = "there are five tables",
  ["pacman.update"] = WHOLE_HOST,
  ["pacman.upgrade"] = WHOLE_HOST,
  ["selinux.mode"] = ONE_SETTING,
  ["server.hostname"] = ONE_SETTING,
  ["server.reboot"] = "each costs the host a boot",
  ["server.reconnect"] = "each waits for the host to go and come back",
  ["server.swap"] = "the kernel takes fewer than 32 areas",
  ["server.timezone"] = ONE_SETTING,
  ["systemd.daemon_reload"] = "it acts on all units at once",
  ["terraform.apply"] = "it makes a whole site, on the controller",
  ["ufw.reload"] = "it acts on the whole firewall",
  ["ufw.reset"] = "it acts on the whole firewall",
  ["ufw.state"] = ONE_SETTING,
  ["zypper.update"] = WHOLE_HOST,
}
