-- `publish NAME VERSION [FIELDS]` adds a package to a repository that the host serves to itself.
-- pacman fetches the index only if it is dated later than its own.
local PUBLISH = [[
publish() {
  mkdir -p /run/$1/opt; echo $2 >/run/$1/opt/$1.version
  printf 'pkgname = %s\npkgver = %s-1\narch = any\nsize = 1\n%b\n' "$@" >/run/$1/.PKGINFO
  tar -czf /srv/$1-$2-1-any.pkg.tar.gz -C /run/$1 .PKGINFO opt
  rm -rf /run/db/$1-*; mkdir -p /run/db/$1-$2-1
  { echo filename = $1-$2-1-any.pkg.tar.gz; cat /run/$1/.PKGINFO; } |
    sed -E 's/^pkgver/version/; s/^pkg//; s/^(depend|group) /\1s /; s/^size/isize/' |
    awk -F ' = ' 'NF { print "%" toupper($1) "%\n" $2 "\n" }' >/run/db/$1-$2-1/desc
  (cd /run/db; tar -czf /srv/main.db *)
  echo >>/run/edition; touch -d "2020-01-01 00:$(wc -l </run/edition)" /srv/main.db
}
]]

local START = PUBLISH
  .. [[
printf '[main]\nSigLevel = Never\nServer = http://@HOST@:8080\n' >>/etc/pacman.conf; pacman -Q || :
busybox httpd -p @HOST@:8080 -h /srv; echo ID=arch >/etc/os-release
publish lib 1.0; publish demo 1.0 'depend = lib\nprovides = webserver'
publish one 1.0 'group = tools'; publish two 1.0 'group = tools'
]]

local function has(name, version)
  return ('test "$(cat /opt/%s.version)" = %s\n'):format(name, version)
end

local PATCH = "pacman.update {}\npacman.upgrade {}"

return {
  needs = "pacman",
  {
    name = "installs packages, groups and providers",
    layers = "managers",
    setup = START,
    script = [[pacman.packages { packages = { "webserver", "one" }, update = true, cache_time = 3600 }]],
    plan = "will-change",
    check = has("demo", "1.0") .. has("lib", "1.0"),
    steps = {
      {
        script = [[server.packages { packages = { "tools", "demo=1.0" } }]],
        plan_shows = "two",
        check = has("two", "1.0"),
      },
      {
        script = [[pacman.packages { packages = "lib", present = false }]],
        plan = "failed",
        fails = "required by demo",
      },
      { script = [[pacman.packages { packages = "lib" }]], check = "pacman -Qe lib" },
      { script = [[pacman.packages { packages = "webserver", present = false }]], fails = "name demo to remove it" },
      { script = [[pacman.packages { packages = "absent" }]], plan = "failed", fails = "target not found" },
      {
        setup = "exec 3>/var/lib/pacman/db.lck; sleep 600 >/dev/null 2>&1 </dev/null &",
        script = [[pacman.packages { packages = "one", present = false, lock_timeout = 0 }]],
        fails = "db.lck, held by process",
        check = "rm /var/lib/pacman/db.lck",
      },
    },
    remove = [[pacman.packages { packages = { "tools", "demo", "lib", "absent" }, present = false }]],
    check_removed = 'test -z "$(pacman -Q)"',
  },
  {
    name = "an owned block removes what it installed, unless another package needs it",
    slow = true,
    layers = "managers",
    setup = START .. "publish foreign 1.0 'depend = one'; pacman -Sy",
    script = [[owned("app", function() pacman.packages { packages = { "webserver", "tools" } } end)]],
    check = has("demo", "1.0") .. has("two", "1.0"),
    steps = {
      {
        setup = "pacman -S --noconfirm foreign",
        script = [[owned("app", function() end)]],
        second = {},
        plan = { "will-change", "no-change", "will-change" },
        shows = "foreign needs it",
        check = 'test "$(pacman -Qq | xargs)" = "foreign one"',
      },
    },
  },
  {
    name = "an upgrade is a change only if a package is newer",
    layers = "managers",
    setup = START .. "pacman -Sy --noconfirm demo; publish lib 2.0",
    script = PATCH,
    plan_shows = "2.0-1",
    first = "executed-changed",
    second = { "executed-unchanged", "skipped" },
    check = has("lib", "2.0"),
    steps = {
      { setup = PUBLISH .. "publish one 2.0", first = { "executed-changed", "skipped" }, second = false },
      {
        setup = PUBLISH .. [[
          publish lib 3.0; mkdir -p /etc/pacman.d/hooks
          printf '%s\n' '[Trigger]' Operation=Upgrade Type=Package Target=lib '[Action]' When=PostTransaction \
            Exec=/bin/false >/etc/pacman.d/hooks/initramfs.hook]],
        script = PATCH .. '\nserver.shell { commands = "touch /run/rebooted" }',
        fails = "a script failed",
        check = has("lib", "3.0") .. "test ! -e /run/rebooted",
      },
      { setup = "rm /srv/main.db", script = PATCH, first = { "failed", "not-run" }, fails = "failed retrieving" },
    },
  },
}
