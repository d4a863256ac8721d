local BOTH = { "debian", "busybox" }

return {
  {
    name = "a tmpfs is mounted, remounted with its files, and unmounted",
    hosts = BOTH,
    setup = [[printf '# kept\nUUID=1\t/data  ext4 noauto 0 2' >/etc/fstab]],
    script = [[server.mount { path = "/srv/a b/", fs_type = "tmpfs", options = { "size=8m", "noexec", "mode=0750" }, persist = true }
      files.put { dest = "/srv/a b/file", content = "x" }
      server.mount { path = "/srv/a b", options = "noexec" }]],
    check = [[grep '/srv/a\\040b tmpfs rw,noexec.*size=8192k' /proc/mounts
      printf '# kept\nUUID=1\t/data  ext4 noauto 0 2\ntmpfs /srv/a\\040b tmpfs size=8m,noexec,mode=0750 0 0\n' | cmp - /etc/fstab]],
    steps = {
      {
        script = [[server.mount { path = "/srv/a b", options = "size=16m,nosuid" }]],
        plan_shows = "16m",
        check = [[grep '/srv/a\\040b tmpfs rw,nosuid,noexec.*size=16384k' /proc/mounts
          test -e '/srv/a b/file']],
      },
      {
        script = [[server.mount { path = "/srv/a b", mounted = false }]],
        check = [[test ! -e '/srv/a b/file']],
      },
      { script = [[server.mount { path = "/srv/a b" }]], check = [[grep '/srv/a\\040b .*size=8192k' /proc/mounts]] },
      { script = [[server.mount { path = "/srv/none" }]], fails = "is not in /etc/fstab" },
      {
        script = [[server.mount { path = "/mnt", fs_type = "tmpfs", options = "size=lots", persist = true }]],
        fails = "mount",
        check = "! grep /mnt /etc/fstab",
      },
    },
    remove = [[server.mount { path = "/srv/a b", mounted = false, fs_type = "tmpfs", persist = false }]],
    check_removed = [[printf '# kept\nUUID=1\t/data  ext4 noauto 0 2\n' | cmp - /etc/fstab
      ! grep /srv/a /proc/mounts]],
  },
  {
    name = "a bind mount of another folder is replaced",
    hosts = BOTH,
    setup = "mkdir /srv/one /srv/two\ntouch /srv/one/1 /srv/two/2",
    script = [[server.mount { path = "/srv/view", device = "/srv/one", options = { "bind", "ro" } }]],
    check = "test -e /srv/view/1\ntouch /srv/one/new\n! touch /srv/view/new",
    steps = {
      {
        script = [[server.mount { path = "/srv/view", device = "/srv/two", options = "bind" }]],
        plan_shows = "replace",
        check = [[test -e /srv/view/2
          test "$(grep -c /srv/view /proc/mounts)" = 1]],
      },
    },
  },
}
