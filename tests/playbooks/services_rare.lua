return {
  slow = true,
  host = "systemd",
  setup = [[for name in one three waiting elsewhere; do
      printf '%s\n' '[Service]' 'ExecStart=/bin/sleep infinity' '[Install]' 'WantedBy=default.target' \
        >"/usr/lib/systemd/system/$name.service"
    done
    printf '%s\n' '[Unit]' 'ConditionPathExists=/srv/ready' >>/usr/lib/systemd/system/waiting.service
    printf '%s\n' '[Unit]' 'ConditionHost=elsewhere' >>/usr/lib/systemd/system/elsewhere.service
    chmod 644 /etc/hostname
    ln -s /dev/null /etc/systemd/system/one.service]],
  drift = "touch /srv/ready",
  -- Ansible calls a start that systemd skips a change.
  ignore_changed = { "site.yml:17", "site.yml:18" },
  ignore = { "/etc/localtime", "/etc/timezone" },
  probe = "uname -n; readlink -f /etc/localtime",
}
