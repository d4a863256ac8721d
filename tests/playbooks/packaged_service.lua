local UNIT = "[Service]\nExecStart=/bin/sleep 600\n"

return {
  host = "systemd",
  apt = { { name = "demo", version = "1.0", files = { ["/lib/systemd/system/demo.service"] = UNIT } } },
  setup = "apt-get update",
  drift = "systemctl stop demo; rm /etc/demo.conf",
}
