return {
  host = "systemd",
  layers = "firewalld",
  own_network = true,
  slow = true,
  setup = "systemctl start firewalld",
  drift = "firewall-cmd --remove-service=http",
  probe = [[
firewall-cmd --info-zone=public; firewall-cmd --info-zone=internal
firewall-cmd --permanent --info-zone=office]],
}
