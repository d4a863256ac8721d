local KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIDkYp1zrM0VxIYzNqs6BpXCWVPSlM2RBxdfXsMbhLJq9"

return {
  {
    name = "a last line without a newline stays a line of its own",
    hosts = { "debian", "busybox" },
    setup = [[
      printf '10.0.0.1 db10' >/etc/hosts; printf 'tmpfs /x tmpfs defaults' >/etc/fstab
      for file in /etc/passwd /etc/group; do text=$(cat $file); printf %s "$text" >$file; done
      tail -n 1 /etc/passwd >/run/last]],
    script = [[
      server.etc_hosts { ip = "10.0.0.10", hostnames = "db1" }
      server.mount { path = "/srv/m n", fs_type = "tmpfs", persist = true }
      server.user { user = "new" }]],
    check = [[
      printf '10.0.0.1 db10\n10.0.0.10 db1\n' | cmp - /etc/hosts
      grep -x 'tmpfs /x tmpfs defaults' /etc/fstab
      grep -Fx "$(cat /run/last)" /etc/passwd
      test "$(id -gn new)" = new]],
  },
  {
    name = "settings go to the files that are named",
    hosts = { "debian", "busybox" },
    own_network = true,
    script = ([[
      server.hostname { hostname = "named", hostname_file = "/etc/conf.d/name" }
      server.sysctl { key = "net.ipv4.ip_default_ttl", value = 77, persist = true, persist_file = "/etc/sysctl.d/9.conf" }
      server.user_authorized_keys { user = "pw", public_keys = %q, authorized_key_filename = "second" }
      server.crontab { command = "/bin/job", day_of_month = { 1, "10-12" }, month = "jan" }]]):format(KEY),
    plan = "will-change",
    check = [[
      grep -x named /etc/conf.d/name
      grep -x 'net.ipv4.ip_default_ttl = 77' /etc/sysctl.d/9.conf
      grep ed25519 /home/pw/.ssh/second
      crontab -l | grep -Fx '* * 1,10-12 jan * /bin/job']],
  },
}
