local HASH = "$6$salt$IxDD3jeSOb5eB1CX5LBsqZFVkJdido3OUILO5Ifz5iwMuTS4XMS130MTSuDDl3aCI6WouIL9AjRbLCelDCy.g."

return {
  {
    name = "the password's lock and ageing, and a home that is made, moved and removed",
    hosts = { "debian", "busybox" },
    setup = "mkdir -p /srv/skeleton && echo hello >/srv/skeleton/greeting",
    script = ([[
      server.group { group = "second", gid = 0, unique = false }
      server.user {
        user = "app", first_password = %q, password_locked = true, password_days = { max = 90, warn = false },
        ensure_home = "missing", skeleton = "/srv/skeleton",
      }]]):format(HASH),
    hides = HASH,
    check = [[grep -q '^second:x:0:' /etc/group
      grep -q '^app:!\$6\$[^:]*:[0-9]*:[0-9]*:90::' /etc/shadow
      test "$(stat -c %U /home/app/greeting)" = app]],
    steps = {
      { setup = "rm -r /home/app", check = [[test "$(stat -c %U /home/app/greeting)" = app]] },
      {
        setup = "mkdir /srv/taken",
        script = [[server.user { user = "app", home = "/srv/taken", move_home = true }]],
        fails = "cannot move to /srv/taken",
      },
      {
        script = [[server.user { user = "app", home = "/srv/app/", move_home = true, password_locked = false }]],
        check = [[grep -q '^app:\$6' /etc/shadow
          test -e /srv/app/greeting
          test ! -e /home/app]],
      },
      { script = [[server.user { user = "app", password_days = { most = 1 } }]], fails = "`min`, `max`", code = 2 },
      { script = [[server.user { user = "app", ensure_home = "yes" }]], fails = 'or "missing"', code = 2 },
      {
        setup = "chown root /srv/app",
        script = [[server.user { user = "app", present = false, remove_home = "with_user" }]],
        check = [[test -e /srv/app/greeting
          ! grep -q '^app:' /etc/passwd]],
      },
    },
  },
}
