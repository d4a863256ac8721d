return {
  slow = true,
  host = "systemd",
  setup = [[for name in one three; do
      printf '%s\n' '[Service]' 'ExecStart=/bin/sleep infinity' '[Install]' 'WantedBy=default.target' \
        >"/usr/lib/systemd/system/$name.service"
    done
    chmod 644 /etc/hostname
    ln -s /dev/null /etc/systemd/system/one.service]],
  ignore = { "/etc/localtime", "/etc/timezone" },
  probe = "uname -n; readlink -f /etc/localtime",
}
