-- For a while SSH still answers, and the boot id reads as an error, as nothing, and as something else.
local SLOW = [[
cat >/usr/local/sbin/reboot <<'END'
#!/bin/sh
(
  for answer in 'exit 1' 'exit 0' 'echo The system is going down'; do
    printf '%s\n' '#!/bin/sh' "case \$1 in */boot_id) echo >>/srv/probes; $answer; exit ;; esac" 'exec /bin/cat "$@"' >/run/cat
    chmod +x /run/cat; cp -p /run/cat /usr/local/bin/new; mv /usr/local/bin/new /usr/local/bin/cat
    : >/srv/probes
    until [ -s /srv/probes ]; do sleep 0.1; done
  done
  rm /usr/local/bin/cat /usr/local/sbin/reboot; exec reboot
) </dev/null >/dev/null 2>&1 &
END
chmod +x /usr/local/sbin/reboot; cat /proc/sys/kernel/random/boot_id >/srv/before
]]

return {
  {
    name = "only a valid new boot id ends the wait for a slow shutdown",
    setup = SLOW,
    script = [[
      server.reboot { delay = 0, interval = 0.2, reboot_timeout = 60 }
      server.shell { commands = "/bin/cat /proc/sys/kernel/random/boot_id >/srv/after" }]],
    plan = "will-change",
    second = false,
    check = "test -s /srv/after\n! cmp /srv/before /srv/after",
  },
}
