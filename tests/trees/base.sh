useradd -m -s /bin/bash -p '*' ops
useradd -m -s /bin/bash pw
chpasswd <<'END'
pw:open 'se$ame'
END
printf '%s\n' 'ops ALL=(ALL:ALL) NOPASSWD: ALL' 'pw ALL=(ALL:ALL) ALL' >/etc/sudoers.d/test-users
chmod 440 /etc/sudoers.d/test-users
printf '%s\n' 'permit nopass root' 'permit nopass ops' 'permit pw' >/etc/doas.conf

# Debian's stack also sets a login uid and builds a message of the day, which are slow or refused in a namespace.
printf '%s\n' '@include common-auth' '@include common-account' '@include common-session' \
  'session required pam_env.so' >/etc/pam.d/sshd

# Nothing may change a host behind a test's back.
rm -f /etc/systemd/system/timers.target.wants/* /etc/cron.d/* /etc/cron.daily/*
for unit in console-getty.service getty-static.service systemd-tmpfiles-clean.timer e2scrub_reap.service; do
  ln -sf /dev/null "/etc/systemd/system/$unit"
done

# Hosts have no package source until a test gives them one. Layers are built from this copy.
mv /etc/apt/sources.list /etc/apt/sources.list.layers
: >/etc/apt/sources.list
: >/etc/machine-id
: >/etc/resolv.conf
rm -f /etc/ssh/ssh_host_* /var/lib/dbus/machine-id
