return {
  own_network = true,
  setup = [[useradd -m app
printf '# by hand\n1 2 * * * old\n' | crontab -u app -
printf '# kept\nnet.ipv4.tcp_syncookies = 1\n' >/etc/sysctl.conf
printf '# table\nnone\t/srv/gone  tmpfs defaults 0 0\n' >/etc/fstab
mkdir /srv/gone
mount /srv/gone]],
  drift = [[echo 0 >/proc/sys/net/ipv4/ip_forward
crontab -u app -l | sed s/backup/other/ | crontab -u app -
sed -i s/no-pty/pty/ /home/app/.ssh/authorized_keys
sed -i s/noexec/exec/ /etc/fstab
mount -o remount,exec /srv/cache]],
  probe = [[cat /proc/sys/net/ipv4/ip_forward /proc/sys/net/ipv4/ip_default_ttl
grep ' /srv/' /proc/self/mounts | sort]],
}
