return {
  host = "systemd",
  setup = [[for name in idle busy reloaded barred; do
      printf '%s\n' '[Service]' 'ExecStart=/bin/sleep infinity' 'ExecReload=/bin/sh -c "echo %n >>/srv/reloads"' \
        '[Install]' 'WantedBy=multi-user.target' >"/usr/lib/systemd/system/$name.service"
    done
    systemctl enable busy barred]],
  drift = "systemctl disable --now fresh && systemctl start busy idle && systemctl unmask barred",
}
