local function has(name, version)
  return ('test "$(cat /opt/%s.version)" = %s\n'):format(name, version)
end

local function lacks(name)
  return ("test ! -e /opt/%s.version\n"):format(name)
end

local UPDATE = "apt-get update -qq"

local function mailer(name)
  return { name = name, version = "1", provides = "mailer", fields = { Conflicts = "mailer" } }
end

-- Each version of `demo` is in a release of its own, on the host's disk.
local RELEASES = [[
: >/etc/apt/sources.list
for pair in stable=1.0 stable-security=1.1 backports=2.0; do
  suite=${pair%=*} version=${pair#*=}; mkdir /srv/$suite; cd /srv/$suite
  curl -fsSO @APT@/demo_${version}_all.deb
  curl -fsS @APT@/Packages | awk -v RS= "/Version: $version/" >Packages
  printf 'Suite: %s\nDate: Sat, 01 Jan 2000 00:00:00 UTC\nSHA256:\n %s %s Packages\n' \
    $suite "$(sha256sum <Packages | cut -c -64)" "$(wc -c <Packages)" >Release
  echo "deb [trusted=yes] file:/srv/$suite ./" >>/etc/apt/sources.list
done
sed -i '1a NotAutomatic: yes' Release; rm -f /etc/apt/sources.list.d/*
apt-get update -qq; apt-get install -y demo
]]

return {
  {
    name = "a named package outlives the one that it came with",
    hosts = { "debian", "debian13" },
    slow = true,
    apt = {
      { name = "old", version = "1", depends = "server, tool, file, spare" },
      { name = "server", version = "1" },
      { name = "tool", version = "1", provides = "virtual", depends = "server" },
      { name = "file", version = "1" },
      { name = "spare", version = "1" },
    },
    setup = UPDATE .. "; apt-get install -y old",
    script = [[
      apt.packages { packages = { "server=1", "virtual" } }
      apt.deb { src = "@APT@/file_1_all.deb" }
      apt.packages { packages = "old", present = false, extra_uninstall_args = "--auto-remove" }
      apt.upgrade { auto_remove = true }]],
    hides = "undo each other",
    check = "apt-get autoremove -y\n" .. has("server", "1") .. has("tool", "1") .. has("file", "1") .. lacks("spare"),
    steps = {
      {
        script = [[
          apt.packages { packages = "tool" }
          apt.packages { packages = "server", present = false }]],
        plan = false,
        fails = "the later call removes tool too",
        code = 2,
      },
      { script = [[apt.packages { packages = "virtual", present = false }]], fails = "name tool to remove it" },
      { script = [[apt.packages { packages = "spare", purge = true }]], fails = "add `present = false`", code = 2 },
      {
        script = [[
          apt.packages { packages = "old" }
          apt.packages { packages = "spare", present = false }]],
        fails = "old is gone again",
      },
      {
        script = [[
          apt.packages { packages = "old" }
          apt.packages { packages = "old", present = false, extra_uninstall_args = "--auto-remove" }]],
        second = false,
      },
      {
        script = [[
          apt.packages { packages = "old" }
          apt.packages { packages = "spare" }]],
        plan = "will-change",
        check = "apt-mark showmanual | grep -x spare",
      },
      {
        setup = "apt-mark auto spare",
        script = [[
          apt.packages { packages = "old", present = false, extra_uninstall_args = "--auto-remove" }
          apt.packages { packages = "spare" }]],
        plan = false,
        fails = "move the second above the first",
        code = 2,
      },
      {
        script = [[
          apt.upgrade { auto_remove = true }
          apt.packages { packages = "spare" }]],
        plan = { "no-change", "will-change" },
        hides = "undo each other",
        check = "apt-mark showmanual | grep -x spare",
      },
      {
        setup = "apt-mark auto spare; dpkg --remove old",
        script = [[
          apt.update {}
          apt.upgrade { auto_remove = true }
          apt.packages { packages = "spare" }]],
        plan = false,
        fails = "move the second above the first",
        code = 2,
      },
    },
  },
  {
    name = "a package moves to the release that is named",
    hosts = { "debian", "debian13" },
    slow = true,
    needs = "curl",
    apt = { { name = "demo", version = "1.0" }, { name = "demo", version = "1.1" }, { name = "demo", version = "2.0" } },
    setup = RELEASES,
    script = [[apt.packages { packages = "demo/stable" }]],
    first = "skipped",
    second = false,
    check = has("demo", "1.1"),
    steps = {
      { script = [[apt.packages { packages = "demo/backports" }]], plan_shows = "2.0", check = has("demo", "2.0") },
      { script = [[apt.packages { packages = "demo/stable" }]], plan = "failed", fails = "allow_downgrades" },
      { script = [[apt.packages { packages = "demo/typo" }]], plan = "failed", fails = "Release 'typo'" },
      { script = [[apt.packages { packages = "demo/stable", allow_downgrades = true }]], check = has("demo", "1.0") },
      {
        setup = "apt-mark hold demo",
        script = [[apt.packages { packages = "demo", latest = true, hold = false, extra_install_args = "-t backports" }]],
        check = has("demo", "2.0"),
      },
    },
  },
  {
    name = "no_start keeps needrestart from restarting a service",
    hosts = "ubuntu+systemd",
    apt = {
      { name = "demo", version = "1.0", postinst = "cp /usr/bin/perl /usr/bin/new; mv /usr/bin/new /usr/bin/demod" },
    },
    setup = UPDATE .. [[

      printf '[Service]\nType=exec\nExecStart=/usr/bin/demod -e sleep\n' >/etc/systemd/system/demo.service
      cp /usr/bin/perl /usr/bin/demod; systemctl start demo; systemctl show -p MainPID demo >/run/before]],
    script = [[apt.packages { packages = "demo", no_start = true }]],
    check = "systemctl show -p MainPID demo | cmp /run/before; needrestart -b -r l | grep demo.service",
  },
  {
    name = "a provider that displaces another is foreseen, and an unpacked package is finished",
    apt = { mailer "one", mailer "two", { name = "half", version = "1" } },
    setup = UPDATE .. "; apt-get install -y one",
    script = [[
      apt.packages { packages = "two" }
      apt.packages { packages = "mailer" }
      apt.packages { packages = "one", present = false }]],
    first = { "executed-changed", "skipped", "skipped" },
    check = has("two", "1") .. lacks("one"),
    steps = {
      {
        setup = "cd /tmp; apt-get download half; dpkg --unpack half_*.deb",
        script = [[apt.packages { packages = "half" }]],
        check = "dpkg -s half | grep 'ok installed'",
      },
    },
  },
  {
    name = "installs, purges and installs again in one run",
    data = [[ssh_user = "ops", _sudo = true]],
    apt = {
      {
        name = "demo",
        version = "1.0",
        depends = "lib",
        files = { ["/etc/demo.conf"] = "a\n" },
        fields = { Recommends = "extra" },
      },
      { name = "lib", version = "1:2.0~rc1" },
      { name = "extra", version = "1.0" },
    },
    script = [[apt.packages { packages = "demo", update = true, cache_time = 3600, no_recommends = true }]],
    plan = "will-change",
    shows = "1:2.0~rc1",
    check = has("demo", "1.0") .. lacks("extra"),
    steps = {
      {
        script = [[
          apt.packages { packages = "demo", present = false, extra_uninstall_args = "--auto-remove -o 'Test::Words=a b'" }
          apt.packages { packages = "demo", extra_install_args = { "-o", "APT::Install-Recommends=false" } }]],
        shows = "1:2.0~rc1",
        second = false,
        check = has("lib", "1:2.0~rc1") .. lacks("extra"),
      },
      {
        script = [[apt.packages { packages = { "demo:native", "lib:any", "lib:all" } }]],
        shows = "lib: automatic true -> false",
        check = "apt-mark showmanual | grep -x lib",
      },
      {
        script = [[
          apt.packages { packages = "demo", present = false }
          apt.packages { packages = "demo", no_recommends = true }]],
        plan = "will-change",
        second = false,
        check = has("demo", "1.0"),
      },
      {
        script = [[apt.packages { packages = { "lib", "never-heard-of" }, present = false }]],
        plan_shows = "demo",
        check = lacks("demo") .. "test -e /etc/demo.conf",
      },
    },
    remove = [[apt.packages { packages = "demo", present = false, purge = true }]],
    check_removed = "test ! -e /etc/demo.conf",
  },
  {
    name = "versions, latest and downgrades",
    apt = {
      { name = "demo", version = "1.0" },
      { name = "demo", version = "2.0" },
      { name = "other", version = "1.0" },
    },
    setup = UPDATE,
    script = [[apt.packages { packages = { "demo=1.*", "other" } }]],
    check = has("demo", "1.0"),
    steps = {
      {
        apt = { { name = "other", version = "2.0" } },
        setup = UPDATE,
        script = [[apt.packages { packages = "demo", latest = true }]],
        plan = "will-change",
        check = has("demo", "2.0") .. has("other", "1.0"),
      },
      { script = [[apt.packages { packages = "demo=1.0" }]], plan = "failed", fails = "downgraded" },
      { script = [[apt.packages { packages = "demo=1.0", allow_downgrades = true }]], check = has("demo", "1.0") },
      { script = [[apt.packages { packages = "demo=9" }]], plan = "failed", fails = "was not found" },
      { script = [[apt.packages { packages = "dem." }]], plan = "failed", fails = "Unable to locate" },
      { script = [[apt.packages { packages = "demo-" }]], fails = "no package for apt", code = 2 },
      { script = [[apt.packages { packages = "-oDebug::x=1" }]], fails = "no package for apt", code = 2 },
      { script = [[apt.packages { packages = "demo other" }]], fails = "list each by itself", code = 2 },
      { script = [[apt.packages { packages = host.data.typo }]], fails = "needs `packages`", code = 2 },
    },
  },
  {
    name = "a provider satisfies a virtual name but not a real one",
    apt = {
      { name = "tool", version = "1.0", provides = "tool-core, classic (= 1.0)" },
      { name = "classic", version = "1.0" },
    },
    setup = UPDATE,
    script = [[apt.packages { packages = "tool-core" }]],
    check = has("tool", "1.0"),
    steps = { { script = [[apt.packages { packages = { "classic", "tool-core" } }]], check = has("classic", "1.0") } },
  },
  {
    name = "a failed script is not taken for installed",
    apt = { { name = "demo", version = "1.0", postinst = "test -e /etc/ready" } },
    setup = UPDATE,
    script = [[apt.packages { packages = "demo" }]],
    fails = "post-installation script",
    steps = { { setup = "touch /etc/ready", shows = "half-configured", check = "dpkg -s demo | grep 'ok installed'" } },
  },
  {
    name = "broken dependencies leave the verdict to the real upgrade",
    apt = { { name = "demo", version = "1.0", depends = "lib" }, { name = "lib", version = "1.0" } },
    setup = UPDATE .. "; cd /run; apt-get download demo; dpkg --unpack demo*.deb",
    script = [[apt.upgrade {}]],
    plan = "will-change",
    fails = "--fix-broken",
  },
  {
    name = "upgrades keep edited files, and only dist_upgrade adds packages",
    apt = {
      { name = "demo", version = "1.0", depends = "old", files = { ["/etc/demo.conf"] = "1\n" } },
      { name = "kernel", version = "1.0" },
      { name = "old", version = "1.0" },
    },
    setup = UPDATE .. "; apt-get install -y demo kernel; echo mine >/etc/demo.conf",
    script = [[apt.upgrade {}]],
    first = "skipped",
    second = false,
    steps = {
      {
        apt = {
          { name = "demo", version = "2.0", files = { ["/etc/demo.conf"] = "2\n" } },
          { name = "kernel", version = "2.0", depends = "image" },
          { name = "image", version = "2.0" },
        },
        setup = UPDATE,
        script = [[apt.upgrade { auto_remove = true }]],
        plan = "will-change",
        check = has("demo", "2.0") .. has("kernel", "1.0") .. lacks("old") .. "grep mine /etc/demo.conf",
      },
      { script = [[apt.dist_upgrade {}]], plan_shows = "image", check = has("kernel", "2.0") },
    },
  },
  {
    name = "cache_time yields to a changed source, a lost index and a failure",
    apt = { { name = "demo", version = "1.0" } },
    script = [[apt.update { cache_time = 3600 }]],
    check = "apt-cache show demo",
    steps = {
      {
        script = [[
          files.line { path = "/etc/apt/sources.list", line = "# a note" }
          apt.update { cache_time = 3600 }]],
        plan = { "will-change", "may-change" },
        first = { "executed-changed", "executed-unchanged" },
      },
      {
        setup = "rm /var/lib/apt/lists/*_*",
        script = [[apt.update { cache_time = 3600 }]],
        check = "apt-cache show demo",
      },
      { setup = "echo >>/etc/apt/sources.list", servers_down = true, fails = "Failed to fetch", second = "failed" },
      { first = "executed-unchanged" },
      { script = [[apt.packages { cache_time = 0 }]], first = "executed-unchanged", second = false },
    },
  },
  {
    name = "holds and pins",
    apt = {
      { name = "demo", version = "1.0" },
      { name = "demo", version = "2.0" },
      { name = "demo", version = "3.0" },
    },
    setup = UPDATE,
    script = [[
      apt.packages { packages = "demo=1.0", hold = true }
      apt.upgrade {}]],
    check = has("demo", "1.0") .. "apt-mark showhold | grep -x demo",
    steps = {
      { script = [[apt.packages { packages = "demo=2.0" }]], plan = "failed", fails = "Held packages" },
      {
        script = [[
          apt.hold { packages = "demo", present = false }
          apt.pin { packages = "demo", pin = "version 2.*", priority = 1001 }
          apt.upgrade {}]],
        check = has("demo", "2.0"),
      },
      {
        script = [[
          apt.pin { packages = "demo", present = false }
          apt.packages { packages = "demo=3.0", hold = true }]],
        check = has("demo", "3.0") .. "test ! -e /etc/apt/preferences.d/demo.pref",
      },
      {
        script = [[
          apt.pin { packages = "*", pin = "version 1.*", priority = 100 }
          apt.pin { packages = "*", pin = "version 2.*", priority = 400 }]],
        fails = "give each pin its own `filename`",
        code = 2,
      },
      { script = [[apt.pin { packages = "demo", pin = "2.0" }]], fails = "must start with", code = 2 },
      { script = [[apt.pin { packages = "x", pin = "version 1\nPin: 2" }]], fails = "line break", code = 2 },
    },
  },
  {
    name = "no_start forbids services and puts the policy back, even after a failure",
    apt = {
      { name = "demo", version = "1.0", postinst = "/usr/sbin/policy-rc.d demo start; echo $? >/etc/verdict" },
      { name = "broken", version = "1.0", postinst = "exit 1" },
    },
    setup = UPDATE,
    script = [[apt.packages { packages = "demo", no_start = true }]],
    check = "grep -x 101 /etc/verdict; test ! -e /usr/sbin/policy-rc.d",
    steps = {
      {
        setup = "echo '# mine' >/usr/sbin/policy-rc.d",
        script = [[apt.packages { packages = "broken", no_start = true }]],
        fails = "post-installation script",
        check = [[test "$(cat /usr/sbin/policy-rc.d*)" = '# mine']],
      },
    },
  },
  {
    name = "debconf answers, and a password stays hidden",
    needs = "debconf-set-selections",
    env = { PASSWORD = "s3cret pa$$ #word" },
    script = [[
      apt.debconf { package = "demo", question = "demo/name", value = "é 'x' $y #z" }
      apt.debconf { package = "demo", question = "demo/on", value = true }
      apt.debconf { package = "demo", question = "demo/password", value = secret.env "PASSWORD" }]],
    hides = "s3cret",
    check = [[
      echo get demo/name | debconf-communicate | grep -Fx "0 é 'x' \$y #z"
      echo get demo/on | debconf-communicate | grep -x '0 true'
      echo get demo/password | debconf-communicate | grep -Fx '0 s3cret pa$$ #word']],
    steps = {
      {
        script = [[apt.debconf { package = "demo", question = "demo/on", value = false }]],
        plan_shows = "true",
        check = "debconf-show demo | grep 'demo/on: false'",
      },
      { script = [[apt.debconf { package = "a", question = "a/b", value = "x\ny" }]], fails = "line break", code = 2 },
    },
  },
  {
    name = "deb files that need each other, and a foreign one",
    needs = "curl",
    apt = {
      { name = "one", version = "1.0", depends = "two" },
      { name = "two", version = "1.0", depends = "one" },
      { name = "foo", version = "1.0", arch = "i386" },
    },
    setup = "curl -fsSo '/srv/-two $1' @APT@/two_1.0_all.deb",
    script = [[apt.deb { src = { "@APT@/one_1.0_all.deb", "/srv/-two $1" } }]],
    plan = "will-change",
    check = has("one", "1.0") .. has("two", "1.0") .. 'test -z "$(ls /var/tmp)"',
    steps = {
      {
        script = [[
          apt.architecture { architecture = "i386" }
          apt.deb { src = "@APT@/foo_1.0_i386.deb" }
          apt.packages { packages = "foo:i386" }]],
        plan = { "will-change", "will-change", "no-change" },
        check = "dpkg -s foo:i386",
      },
      { script = [[apt.deb { src = "@APT@/absent.deb" }]], plan = "failed", fails = "404" },
      { script = [[apt.deb { src = "/etc/passwd" }]], plan = "failed", fails = "not a Debian format archive" },
    },
    remove = [[
      apt.deb { src = { "@APT@/foo_1.0_i386.deb", "@APT@/one_1.0_all.deb" }, present = false }
      apt.architecture { architecture = "i386", present = false }]],
    check_removed = lacks("foo") .. lacks("one") .. 'test -z "$(dpkg --print-foreign-architectures)"',
  },
  {
    name = "server.packages chooses apt",
    apt = { { name = "demo", version = "1.0" } },
    script = [[server.packages { packages = "demo", update = true }]],
    plan = "will-change",
    second = "executed-unchanged",
    check = has("demo", "1.0"),
    remove = [[server.packages { packages = "demo", present = false }]],
    check_removed = lacks("demo"),
  },
  {
    name = "a host without a package manager says so",
    hosts = "busybox",
    script = [[server.packages { packages = "demo" }]],
    fails = "has none of apt",
    steps = { { script = [[apt.packages { packages = "demo" }]], fails = "is not installed" } },
  },
}
