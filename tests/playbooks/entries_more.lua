return {
  slow = true,
  own_network = true,
  http = { ["/keys"] = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIE+p/ygrohg0uXJfQ3xVCqZOuDSTK7YFrDsnd9WKAhwd\n" },
  setup = [[useradd -m app
printf '#Ansible: last\n* * * * * root x\n' >/etc/cron.d/going
printf '#Ansible: gone\n* * * * * x\n' | crontab -u app -
printf 'net.ipv4.ip_default_ttl = 71\nnet.ipv4.ip_forward = 1\n' >/etc/sysctl.conf
printf 'auth required pam_a.so x\nauth\t[success=1 default=ignore] pam_b.so y=1\n' >/etc/pam.d/app
echo 'session optional pam_c.so' >>/etc/pam.d/app
mkdir /srv/from /srv/off /srv/again
mount -t tmpfs tmpfs /srv/off
mount -t tmpfs tmpfs /srv/again
echo a=1 >/srv/real.ini
ln -s real.ini /srv/link.ini
ln -s real.ini /srv/followed
echo '# old' >/srv/keys
echo 'old.example.org ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOkiOrtzp2X5jn3IHd65JLwUxpNcFkcIiCQ5KgCxCo4l' >/srv/known]],
  -- PAM's file has the time of its change.
  ignore = { "/etc/pam.d/app", "/srv/known.old" },
  probe = [[cat /proc/sys/net/ipv4/ip_forward /proc/sys/net/ipv4/ip_default_ttl
sed 's/ - 2.*//' /etc/pam.d/app
grep ' /srv/' /proc/self/mounts | cut -d' ' -f2- | sort]],
}
