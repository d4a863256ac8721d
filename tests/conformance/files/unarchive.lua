local BOTH = { "debian", "busybox" }

local ARCHIVES = [[umask 022; mkdir -p app-1/bin app-1/empty; cd app-1; echo tool > bin/tool; chmod 755 bin/tool
  echo odd > "-it's \$é"; ln -s bin/tool link; cd ..; zip -qry app.zip app-1; ln app-1/bin/tool app-1/twin; echo b > 'app-1/a\b'
  tar --owner=1234 -czf app.tgz app-1; tar -C app-1 -cJf flat.txz .; tar -cf app.tar app-1/bin/tool]]

-- GNU tar writes any name that it is told to.
local ESCAPING = [[mkdir in; cd in; echo x > ok; echo x > evil; ln -s /srv/outside link; ln evil twin; mkfifo pipe
  pack() { name=$1 rule=$2; shift 2; tar -P --transform "$rule" -cf ../$name.tar ok "$@"; }
  pack up 's,evil,../outside/evil,' evil; pack absolute 's,evil,/srv/outside/evil,' evil
  pack through 's,evil,link/evil,' link evil; pack hard 's,evil,../outside/evil,RS' evil twin; pack pipe 's,^$,,' pipe
  mkdir deep; cd deep; zip -q ../../up.zip ../evil; cd ../..; head -c 150 app.tgz > cut.tgz
  seq 1000 > long; zip -q damaged.zip long; printf XXXX | dd of=damaged.zip bs=1 seek=900 conv=notrunc]]

---@param archive string
---@param says string
local function refused(archive, says)
  return {
    http = { ["/a"] = { file = archive } },
    setup = "busybox wget -qO /tmp/a @HTTP@/a",
    script = ([[
      files.unarchive { src = "%s", dest = "/srv/to", _ignore_errors = true }
      files.unarchive { src = "/tmp/a", dest = "/srv/to", remote_src = true }]]):format(archive),
    plan = false,
    first = "failed",
    fails = says,
    check = [[test "$(cd /srv; find . | tr '\n' ' ')" = ". ./outside "]],
  }
end

return {
  {
    name = "a local archive is unpacked once and drift is put right",
    hosts = BOTH,
    needs = { "xz", "unzip" },
    data = [[ssh_user = "ops", _sudo = true]],
    controller = ARCHIVES,
    script = [[
      files.unarchive { src = "app.tgz", dest = "/srv/a/b", user = "pw" }
      files.file { path = "/srv/a/b/app-1/bin/tool", mode = "755" }
      files.unarchive { src = "flat.txz", dest = "/srv/flat" }
      files.unarchive { src = "app.tar", dest = "/srv", extra_opts = "--strip-components=1" }
      files.unarchive { src = "app.zip", dest = "/srv/zip", strip_components = 1 }]],
    plan = { "will-change", "no-change", "will-change", "will-change", "will-change" },
    check = [[cd /srv; test -z "$(find . -name '.deploy*')"; test flat/twin -ef flat/bin/tool; test -L zip/link
      test "$(cat a/b/app-1/link flat/-it* bin/tool zip/link zip/-it\'s\ \$é | tr -d '\n')" = tooloddtooltoolodd
      test "$(stat -c '%U%a' a a/b a/b/app-1/twin flat/twin zip/bin/tool | tr '\n' ' ')" = "root755 pw755 pw755 root755 root755 "]],
    steps = {
      {
        setup = "cd /srv; chown root a/b/app-1/empty; ln -sfn x flat/link; touch flat/mine; chmod 644 bin/tool; echo TOOL > zip/bin/tool",
        first = { "executed-changed", "skipped", "executed-changed", "executed-changed", "executed-changed" },
        check = [[cd /srv; test -e flat/mine; test -x bin/tool; test "$(stat -c %U a/b/app-1/empty) $(cat flat/link zip/link | tr -d '\n')" = "pw tooltool"]],
      },
      {
        setup = "cd /srv; rm -r flat/bin; mkdir outside; ln -s /srv/outside flat/bin",
        script = [[files.unarchive { src = "flat.txz", dest = "/srv/flat" }]],
        fails = "force = true",
      },
      {
        script = [[files.unarchive { src = "flat.txz", dest = "/srv/flat", force = true }]],
        check = [[test ! -L /srv/flat/bin; test -z "$(ls /srv/outside)"]],
      },
    },
  },
  {
    name = "bzip2 and zstd archives on the host",
    layers = "downloads",
    setup = "cd /root; mkdir d; seq 99999 > d/f; tar -cjf a d; tar -c d | zstd >b",
    script = [[
      files.unarchive { src = "~/a", dest = "a.d", remote_src = true }
      files.unarchive { src = "b", dest = "~/b.d", remote_src = true }]],
    check = "cd /root; cmp d/f a.d/d/f; cmp d/f b.d/d/f",
  },
  {
    name = "read-only folders are unpacked without root",
    -- The tar of BusyBox closes such a folder before it fills it, so this stays out of the matrix.
    hosts = { "debian13", "ubuntu-uutils" },
    controller = "mkdir -p r/s; echo f > r/s/f; tar --mode=a-w -cf closed.tar r",
    script = [[with({ _sudo = true, _sudo_user = "ops" }, function()
  files.unarchive { src = "closed.tar", dest = "/home/ops" }
  files.unarchive { src = "closed.tar", dest = "/home/ops/bare", strip_components = 1 }
end)]],
    plan_shows = "-> closed.tar",
    check = [[cd /home/ops; test "$(stat -c %a r bare/s | xargs)" = "555 555"; test -z "$(find . -name '.deploy-*')"]],
  },
  {
    name = "what macOS adds is stripped too, and names of one file part",
    hosts = BOTH,
    controller = [[mkdir -p app-1 __MACOSX/app-1; echo a >app-1/a; echo b >app-1/b; echo fork | tee ._app-1 __MACOSX/app-1/._a >.DS_Store
      tar -czf mac.tgz ._app-1 app-1 .DS_Store; zip -qr mac.zip app-1 __MACOSX]],
    http = { ["/mac.tgz"] = { file = "mac.tgz" } },
    setup = [[mkdir -p /srv/zip; cd /srv; echo old >zip/a; ln zip/a zip/b; mkdir synced; echo b >synced/b
      ln synced/b synced/a; busybox wget -q @HTTP@/mac.tgz]],
    script = [[
      files.unarchive { src = "/srv/mac.tgz", dest = "/srv/tar", strip_components = 1, remote_src = true }
      files.unarchive { src = "mac.zip", dest = "/srv/zip", strip_components = 1 }
      files.sync { src = "app-1", dest = "/srv/synced" }]],
    check = [[cd /srv; test "$(find synced tar zip -type f | sort | xargs cat | xargs)" = "a b a b a b"]],
  },
  {
    name = "download, unpack, move and link has a whole plan on a fresh host",
    hosts = BOTH,
    needs = "curl",
    controller = ARCHIVES,
    http = { ["/app.tgz"] = { file = "app.tgz" }, ["/app.zip"] = { file = "app.zip" } },
    script = [[
      files.download { src = "@HTTP@/app.tgz", dest = "/srv/cache/app.tgz" }
      files.unarchive { src = "/srv/cache/app.tgz", dest = "/srv/opt", remote_src = true }
      files.link { path = "/srv/current", target = "/srv/opt/app-1" }
      files.download { src = "@HTTP@/app.zip", dest = "/srv/cache/app.zip" }
      files.unarchive { src = "/srv/cache/app.zip", dest = "/srv/cache", remote_src = true, creates = "/srv/final" }
      files.move { src = "/srv/cache/app-1", to = "/srv/final" }]],
    plan = { "will-change", "will-change", "will-change", "will-change", "will-change", "may-change" },
    plan_shows = "waits on deploy.lua:5",
    check = [[test "$(cat /srv/current/link /srv/final/link | tr -d '\n')" = tooltool; test ! -e /srv/cache/app-1]],
  },
  {
    name = "an entry that leads out of its folder is refused before anything is written",
    hosts = BOTH,
    needs = "busybox",
    controller = ARCHIVES .. "\n" .. ESCAPING,
    setup = "mkdir -p /srv/outside",
    script = [[files.unarchive { src = "app.tar", dest = "/srv/to", extra_opts = "-P" }]],
    fails = "cannot hold -P",
    code = 2,
    steps = {
      refused("up.tar", "leads out"),
      refused("absolute.tar", "leads out"),
      refused("through.tar", "may lead out"),
      refused("hard.tar", "out of its folder"),
      refused("up.zip", "leads out"),
      refused("pipe.tar", "pipe"),
      refused("cut.tgz", "cannot be read"),
      refused("damaged.zip", "cannot be read"),
    },
  },
  {
    name = "a failure leaves the folder as it was",
    hosts = BOTH,
    data = [[ssh_user = "ops"]],
    controller = "mkdir -p n/z; echo new | tee n/a n/b > n/z/c; tar -C n -cf small.tar a b z/c; head -c 900000 /dev/zero > n/b; tar -C n -czf big.tgz a b",
    setup = "mkdir -p /srv/t; mount -t tmpfs -o size=256k none /srv/t; cd /srv/t; echo old > a; chown ops . a; mkdir z",
    script = [[files.unarchive { src = "big.tgz", dest = "/srv/t" }]],
    fails = "exited with",
    check = [[cd /srv/t; test "$(cat a) $(ls -A | tr -d '\n')" = "old az"]],
    steps = {
      {
        script = [[files.unarchive { src = "small.tar", dest = "/srv/t" }]],
        fails = "ermission denied",
        check = [[cd /srv/t; test "$(cat a) $(ls -A | tr -d '\n')" = "old az"]],
      },
    },
  },
  {
    name = "only what is chosen is unpacked and compared, with the modes that are asked for",
    hosts = BOTH,
    data = [[ssh_user = "ops"]],
    controller = [[umask 022; mkdir -p app-1/bin app-1/doc app-1/etc; cd app-1; seq 30000 >doc/long; seq 20000 >bin/tool
      chmod 755 bin/tool; echo log >'bin/[a]*.log'; echo new >etc/conf; echo more >etc/more; cd ..; zip -qr app.zip app-1
      ln app-1/doc/long app-1/twin; ln app-1/doc/long app-1/twin2; ln -s bin/tool app-1/link; zip -qry links.zip app-1
      tar --sort=name -czf app.tgz app-1]],
    http = { ["/app.tgz"] = { file = "app.tgz" }, ["/app.zip"] = { file = "app.zip" } },
    setup = [[cd /srv; for name in app.tgz app.zip; do busybox wget -q @HTTP@/$name; done
      mkdir -p tar/etc; echo mine >tar/etc/conf; chown -R ops .]],
    script = [[
      files.unarchive { src = "/srv/app.tgz", dest = "/srv/tar", remote_src = true, strip_components = 1,
                        exclude = { "*.log", "doc", "app-1/etc/conf" }, mode = "u=rwX,g=rX,o=" }
      files.file { path = "/srv/tar/bin/tool", mode = "750" }
      files.unarchive { src = "/srv/app.zip", dest = "/srv/zip", remote_src = true, include = { "bin", "more" },
                        exclude = "*.log", mode = "600" }
      files.unarchive { src = "links.zip", dest = "/srv/one", strip_components = 1, include = { "bin/tool", "link" },
                        mode = "-w", dir_mode = "700" }]],
    plan = { "will-change", "no-change", "will-change", "will-change" },
    check = [[cd /srv; listed() { find "$1" -mindepth 1 ! -type l -exec stat -c '%n:%a' {} + | sort | xargs; }
      test "$(listed tar)" = 'tar/bin/tool:750 tar/bin:750 tar/etc/conf:644 tar/etc/more:640 tar/etc:750 tar/twin2:640 tar/twin:640'
      test "$(listed zip)" = 'zip/app-1/bin/tool:600 zip/app-1/bin:755 zip/app-1/etc/more:600 zip/app-1/etc:755 zip/app-1:755'
      test "$(listed one)" = 'one/bin/tool:555 one/bin:700'
      test "$(cat tar/etc/conf zip/app-1/etc/more | xargs)" = 'mine more'
      seq 30000 | cmp - tar/twin; seq 20000 | cmp - one/link]],
    steps = {
      {
        setup = "cd /srv; echo x >>tar/twin; chmod 777 tar/etc one/bin/tool; echo MORE >zip/app-1/etc/more",
        plan = { "will-change", "no-change", "will-change", "will-change" },
        check = [[cd /srv; seq 30000 | cmp - tar/twin; test "$(cat tar/etc/conf zip/app-1/etc/more | xargs)" = 'mine more'
          test "$(stat -c %a tar/etc one/bin/tool | xargs)" = '750 555']],
      },
      {
        script = [[files.unarchive { src = "app.tgz", dest = "/srv/none", include = "bin/tol" }]],
        fails = "nothing in it matches bin/tol",
        code = 2,
      },
    },
  },
}
