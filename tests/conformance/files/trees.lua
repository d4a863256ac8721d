local BOTH = { "debian", "busybox" }

return {
  {
    name = "sync copies a tree, deletes the rest and spares what is excluded",
    hosts = BOTH,
    slow_on = "busybox",
    data = [[ssh_user = "ops", _sudo = true]],
    controller = [[umask 022; mkdir -p site/a/.git site/empty; cd site; echo 1 > a/one; echo x > a/.git/HEAD; echo l > a/x.log
      echo odd > "-it's \$a
b"; echo run > run; chmod 750 run; ln -s a/one link; ln -s /nowhere dangling]],
    script = [[
      files.sync { src = "site", dest = "/srv/new/www", user = "pw", delete = true, exclude = "*.log", exclude_dir = ".git" }
      files.line { path = "/srv/new/www/a/one", line = "1" }]],
    plan = { "will-change", "no-change" },
    check = [[cd /srv/new/www
      test "$(stat -c '%U%a' . run a/one empty link | tr '\n' ' ')" = "pw755 pw750 pw644 pw755 pw777 "
      test "$(cat link ./-it*) $(readlink dangling) $(ls -A a)" = "1
odd /nowhere one"]],
    steps = {
      {
        setup = [[cd /srv/new/www; mkdir -p old/deep logs /srv/out; touch old/deep/f logs/a.log logs/b /srv/out/kept; ln -s /srv/out out
          echo 2 > a/one; chmod 777 run; ln -sfn x link]],
        plan_shows = { "-2", "/srv/new/www/old" },
        check = [[cd /srv/new/www; test ! -e old; test ! -L out; test -e /srv/out/kept
          test "$(ls logs) $(cat link) $(stat -c %a run)" = "a.log 1 750"]],
      },
      {
        setup = "cd /srv/new/www; rm -r run a; mkdir run; touch run/inner a extra",
        script = [[files.sync { src = "site", dest = "/srv/new/www" }]],
        fails = "force = true",
      },
      {
        script = [[files.sync { src = "site", dest = "/srv/new/www", force = true, force_backup = false, mode = "600", dir_mode = "700" }]],
        check = [[cd /srv/new/www; test -e extra; test "$(stat -c %a . a run a/.git/HEAD | tr '\n' ' ')" = "700 700 600 600 "]],
      },
      {
        setup = "mkdir -p /srv/r/site; touch /srv/r/old /srv/r/site/old /srv/r/site/kept.log",
        script = [[
files.rsync { src = "site", dest = "/srv/r", flags = { "-az", "--delete", "--exclude", "*.log" } }
files.rsync { src = "site/a/", dest = "/srv/r", flags = "--exclude=.git" }]],
        check = [[cd /srv/r; test "$(echo * site/a/* site/*.log site/o*)" = "old one site x.log site/a/one site/kept.log site/o*"]],
      },
      {
        setup = "cd /srv/r/site; mkdir -p a/var/cache up; touch a/var/cache/1 a/up up/2 mine",
        script = [[files.rsync { src = "site", dest = "/srv/r",
          flags = { "--delete", "--exclude=var/cache/", "--exclude=/site/up", "--exclude=/mine" } }]],
        check = "cd /srv/r/site; ls a/var/cache/1 up/2; test ! -e a/up; test ! -e mine",
      },
      {
        script = [[files.sync { src = "site", dest = "/srv/r", delete = true }]],
        fails = "would remove /srv/r/site",
        check = "test -e /srv/r/old",
      },
      { script = [[files.sync { src = "site", dest = "/srv/r", mode = "750" }]], fails = "give `dir_mode` too" },
      {
        script = [[files.sync { src = "site/", dest = "/srv/r", mode = "755", delete = true }]],
        check = [[cd /srv/r; test ! -e site; test "$(stat -c %a a a/one | xargs)" = "755 755"]],
      },
      {
        files = { seed = "seed" },
        script = [[files.template { src = "seed", dest = "/srv/r/run", force = false }]],
        fails = '`_create_only = "content"`',
      },
      {
        script = [[
          files.template { src = "seed", dest = "/srv/r/run", force = false, _create_only = "content" }
          files.put { src = "seed", dest = "/srv/r/run", _create_only = "content" }
          files.put { src = "seed", dest = "/srv/r/seed", force = false }]],
        check = [[test "$(cat /srv/r/run /srv/r/seed | xargs)" = "run seed"]],
      },
      { script = [[files.rsync { src = "site", dest = "/srv/r", flags = "-n" }]], fails = "cannot hold -n", code = 2 },
      { script = [[files.sync { src = "typo", dest = "/srv/new/www", delete = true }]], fails = "typo", code = 2 },
      { script = [[files.sync { src = "site", dest = "/", delete = true }]], fails = "whole host" },
    },
  },
  {
    name = "copy and move happen once",
    hosts = BOTH,
    setup = [[cd /srv; mkdir -p t/sub into; echo a > t/sub/a; ln -s sub/a t/l; echo f > f; chmod 4750 f; echo m > m; cp -a t d]],
    script = [[
      files.copy { src = "/srv/t", dest = "/srv/into" }
      files.copy { src = "/srv/t", to = "/srv/deep/twin", user = "ops" }
      files.copy { src = "/srv/f", dest = "/srv/g" }
      files.move { src = "/srv/m", dest = "/srv/into" }
      files.move { src = "/srv/d", to = "/srv/moved/e" }]],
    plan = "will-change",
    check = [[cd /srv; test ! -e m; test ! -e d
      test "$(cat into/t/l deep/twin/l g into/m moved/e/l | tr -d '\n')" = aafma
      test "$(stat -c '%U%a' g deep/twin/sub/a | tr '\n' ' ')" = "root750 ops644 "]],
    steps = {
      { setup = "cp -a /srv/t /srv/d", plan = false, check = "test ! -e /srv/d" },
      {
        setup = "echo new > /srv/f",
        script = [[files.copy { src = "/srv/f", dest = "/srv/g" }]],
        fails = "overwrite = true",
      },
      { script = [[files.move { src = "/srv/f", dest = "/srv/g" }]], fails = "overwrite = true" },
      { script = [[files.move { src = "/srv/f", to = "/srv/t", overwrite = true }]], fails = "force = true" },
      { script = [[files.move { src = "/srv/typo", dest = "/srv/into" }]], fails = "neither" },
      { script = [[files.copy { src = "/srv/t", dest = "/srv/t/sub" }]], fails = "is inside" },
      {
        script = [[files.move { src = "/srv/t/sub", to = "/srv/t", overwrite = true }]],
        fails = "holds /srv/t/sub itself",
      },
      { script = [[files.copy { src = "/srv/t", dest = "/srv/absent" }]], fails = "write `to`" },
      {
        setup = "mkdir /srv/other; mount -t tmpfs none /srv/other; echo far > /srv/other/x; touch /srv/t/more",
        script = [[
          files.copy { src = "/srv/f", dest = "/srv/g", overwrite = true }
          files.move { src = "/srv/other/x", to = "/srv/into/m", overwrite = true }
          files.move { src = "/srv/t", to = "/srv/moved/e", overwrite = true }]],
        check = [[cd /srv; test "$(cat g into/m | tr -d '\n')" = newfar; test -e moved/e/more; test ! -e other/x]],
      },
    },
  },
  {
    name = "sync finds each kind of drift in a large tree",
    hosts = { "debian", "busybox" },
    controller = [[
      mkdir -p big/a big/b
      for n in $(seq 1100); do echo $n >big/a/$n; done
      echo odd >'big/b/back\slash: and space'
      chmod -R u=rwX,go=rX big
    ]],
    setup = "mkdir -p /srv/big/a; for n in $(seq 1100); do echo $n >/srv/big/a/$n; done",
    script = [[files.sync { src = "big", dest = "/srv/big", delete = true, user = "root" }]],
    check = [[test "$(cat /srv/big/b/back*)" = odd]],
    steps = {
      {
        setup = "cd /srv/big/a; echo x >7; chmod 600 8; rm 9 10; ln -s 11 10; touch extra",
        script = [[files.sync { src = "big", dest = "/srv/big", delete = true, force = true, force_backup = false }]],
        check = [[
          cd /srv/big/a
          test "$(cat 7 9 10 | xargs) $(stat -c %a 8)" = "7 9 10 644"
          test ! -e extra
        ]],
      },
      {
        setup = "chown ops /srv/big/a/500",
        script = [[files.sync { src = "big", dest = "/srv/big", user = "root" }]],
        plan_shows = "user ops -> root",
        check = [[test "$(stat -c %u /srv/big/a/500)" = 0]],
      },
    },
  },
}
