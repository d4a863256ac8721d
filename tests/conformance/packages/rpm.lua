-- `publish NAME VERSION [TAGS] [POST]` adds a signed package to a repository that the host serves to itself.
local PUBLISH = [[
export GNUPGHOME=/run/gpg
publish() {
  printf 'Name: %s\nVersion: %s\nRelease: 1\nSummary: x\nLicense: MIT\nBuildArch: noarch\n%b\n%%description\n' $1 $2 "$3" >/run/spec
  [ -z "$4" ] || printf '%%post\n%s\n' "$4" >>/run/spec
  printf '%%install\nmkdir -p %%buildroot/opt; echo %s >%%buildroot/opt/%s.version\n%%files\n/opt/*\n' $2 $1 >>/run/spec
  rpmbuild --quiet -bb -D '_topdir /run/build' -D '_rpmdir /srv' -D '__os_install_post %nil' /run/spec
  rpmsign --addsign -D '_gpg_name repo@example.org' -D '__gpg /usr/bin/gpg' /srv/noarch/$1-$2-1.noarch.rpm
  createrepo_c -q /srv; gpg --yes --armor --detach-sign /srv/repodata/repomd.xml
}
]]

-- Debian's rpm keeps its database in the home folder, and zypper does not. zypper fails on an empty one.
local START = PUBLISH
  .. [[
mkdir -p /etc/rpm; echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros; rpm --initdb
mkdir -m 700 $GNUPGHOME; gpg -q --batch --passphrase '' --quick-generate-key repo@example.org rsa2048
gpg --armor --export >/srv/key.asc; busybox httpd -p @HOST@:8080 -h /srv
publish base 1.0; rpm -i /srv/noarch/base-*; publish lib 1.0; publish demo 1.0 'Requires: lib\nProvides: webserver'
]]

-- SQLite touches these whenever the database is read, and libzypp the last two.
local READ_MARKS =
  { "/var/lib/rpm/rpmdb.sqlite-shm", "/var/lib/rpm/rpmdb.sqlite-wal", "/var/lib/YaST2", "/var/lib/zypp" }

local function has(name, version)
  return ('test "$(cat /opt/%s.version)" = %s\n'):format(name, version)
end

local function cases(manager, folder)
  local function script(text)
    return (text:gsub("PM", manager))
  end
  local list = manager == "dnf" and "dnf repolist" or "zypper repos"
  local source = script [[
    PM.key { src = "http://@HOST@:8080/key.asc" }
    PM.repo { src = "local", baseurl = "http://@HOST@:8080" }
  ]]
  return {
    name = manager .. " goes from a key and a repository to upgrades",
    needs = { manager, "rpmbuild", "createrepo_c", "busybox" },
    layers = "managers",
    ignore_writes = READ_MARKS,
    setup = START,
    script = source .. script [[PM.packages { packages = "demo" }]],
    plan = "will-change",
    check = has("demo", "1.0") .. has("lib", "1.0"),
    steps = {
      {
        script = script [[
          PM.packages { packages = { "webserver", "demo-1.0", "demo=1.0-1" } }
          PM.packages { packages = { "/opt/lib.version", "lib.noarch" } }
          PM.update {}]],
        first = { "skipped", "executed-changed", "skipped" },
        check = manager == "dnf" and "dnf repoquery --userinstalled | grep ^lib" or "zypper search -i lib | grep '^i+'",
      },
      { script = script [[PM.packages { packages = "webserver", present = false }]], fails = "name demo to remove it" },
      {
        setup = PUBLISH .. "publish demo 2.0 'Epoch: 1\\nRequires: lib'; publish lib 2.0",
        script = script [[PM.packages { packages = "demo", latest = true }]],
        plan = "will-change",
        plan_shows = "1:2.0-1",
        check = has("demo", "2.0") .. has("lib", "1.0"),
      },
      { script = script [[PM.update {}]], plan = "will-change", shows = "2.0-1", check = has("lib", "2.0") },
      { script = script [[PM.packages { packages = "lib=1.0" }]], plan = false, fails = "allow_downgrades" },
      { script = script [[PM.packages { packages = "lib=1.0", allow_downgrades = true }]], check = has("lib", "1.0") },
      { script = script [[PM.packages { packages = "absent" }]], plan = "failed", fails = "absent" },
      { script = script [[PM.packages { packages = "-y" }]], fails = "no package for", code = 2 },
      { setup = "rm -r /srv/repodata", script = script [[PM.update {}]], plan = false, fails = "local" },
    },
  }, {
    name = manager .. " installs files, and removes packages, repositories and keys",
    slow = manager == "zypper",
    needs = { manager, "rpmbuild", "createrepo_c", "busybox" },
    layers = "managers",
    ignore_writes = READ_MARKS,
    setup = START,
    script = source .. script [[PM.rpm {
        src = { "http://@HOST@:8080/noarch/demo-1.0-1.noarch.rpm", "/srv/noarch/lib-1.0-1.noarch.rpm" },
      }]],
    plan = "will-change",
    check = has("demo", "1.0"),
    steps = {
      {
        script = script [[PM.packages { packages = { "lib", "absent" }, present = false }]],
        plan_shows = "demo",
        check = "test ! -e /opt/demo.version",
      },
      {
        http = { ["/vendor.repo"] = "[vendor]\nbaseurl=http://@HOST@:8080\n" },
        script = script [[PM.repo { src = "@HTTP@/vendor.repo" }]],
        check = list .. " | grep vendor",
      },
      {
        setup = ("printf '[%%s]\\nbaseurl=http://@HOST@:8080\\n' one two >%s/both.repo"):format(folder),
        script = script [[PM.repo { src = "one", baseurl = "http://other" }]],
        fails = "both.repo has a repository of this name",
      },
      {
        script = script [[PM.repo { src = "one", present = false }]],
        check = ('test "$(%s | grep -ow -e one -e two | uniq)" = two'):format(list),
      },
      {
        setup = PUBLISH .. "publish faulty 1.0 'Provides: /bin/sh' 'exit 1'",
        script = script [[PM.packages { packages = "faulty", clean = true }]],
        fails = "scriptlet",
        check = "rpm -e faulty",
      },
      { script = script [[PM.repo { src = "x", baseurl = "a\ngpgcheck=0" }]], fails = "line break", code = 2 },
      { script = script [[PM.repo { src = "main", baseurl = "a" }]], fails = "another name", code = 2 },
    },
    remove = script [[
      PM.repo { src = "local", present = false }
      PM.repo { src = "two", present = false }
      PM.repo { src = "@HTTP@/vendor.repo", present = false }
      PM.key { src = "/srv/key.asc", present = false }]],
    check_removed = ('test "$(ls %s; rpm -qa)" = base-1.0-1.noarch'):format(folder),
  }
end

local function owned(manager, folder)
  return {
    name = manager .. " removes what an owned block added, unless another package needs it",
    slow = true,
    needs = { manager, "rpmbuild", "createrepo_c", "busybox" },
    layers = "managers",
    ignore_writes = READ_MARKS,
    setup = START .. "publish tool 1.0; publish foreign 1.0 'Requires: tool'; mkdir -p " .. folder,
    script = ([[owned("source", function()
        PM.key { src = "http://@HOST@:8080/key.asc" }
        PM.repo { src = "local", baseurl = "http://@HOST@:8080" }
        PM.packages { packages = { "base", "demo-1.0", "tool.noarch" } }
      end)]]):gsub("PM", manager),
    check = has("lib", "1.0") .. has("tool", "1.0"),
    steps = {
      {
        setup = "rpm -i /srv/noarch/foreign-*",
        script = [[owned("source", function() end)]],
        second = {},
        plan = { "no-change", "will-change", "will-change", "will-change" },
        shows = "foreign needs it",
        check = ([[test "$(ls %s; rpm -qa --qf '%%{NAME}\n' | sort | xargs)" = "base foreign tool"]]):format(folder),
      },
    },
  }
end

local dnf_upgrades, dnf_files = cases("dnf", "/etc/yum.repos.d")
local zypper_upgrades, zypper_files = cases("zypper", "/etc/zypp/repos.d")

-- The module `web` has a stream for each version of `app`.
local MODULES = [[
for stream in 1 2; do
  publish app $stream.0
  printf '%s\n' --- 'document: modulemd' 'version: 2' "data: { name: web, stream: '$stream', version: 1, context: c," \
    "  arch: $(uname -m), summary: x, description: x, license: { module: [MIT] }," \
    "  artifacts: { rpms: ['app-0:$stream.0-1.noarch'] } }" ... >>/run/modules.yaml
done
modifyrepo_c --mdtype=modules /run/modules.yaml /srv/repodata; rpm --import /srv/key.asc
]]

local function locked(pid_file)
  return ("sleep 600 >/dev/null 2>&1 </dev/null & printf $! >%s"):format(pid_file)
end

return {
  dnf_upgrades,
  dnf_files,
  zypper_upgrades,
  zypper_files,
  owned("dnf", "/etc/yum.repos.d"),
  owned("zypper", "/etc/zypp/repos.d"),
  {
    name = "zypper does without a repository that is down, and upgrades a rolling release as a whole",
    slow = true,
    needs = { "zypper", "rpmbuild", "createrepo_c", "busybox" },
    layers = "managers",
    ignore_writes = READ_MARKS,
    setup = START .. "rpm --import /srv/key.asc; publish lib 2.0",
    script = [[
      zypper.repo { src = "local", baseurl = "http://@HOST@:8080" }
      zypper.repo { src = "down", baseurl = "file:///absent" }
      zypper.packages { packages = "lib" }]],
    check = has("lib", "2.0"),
    steps = {
      { script = [[zypper.update {}]], plan = false, fails = "down" },
      {
        setup = PUBLISH .. [[
          rm /etc/zypp/repos.d/down.repo /srv/noarch/lib-2*; publish other 1.0
          echo 'ID="opensuse-tumbleweed"' >/etc/os-release]],
        plan = "will-change",
        check = has("lib", "1.0"),
      },
    },
  },
  {
    name = "dnf takes signed metadata, keeps a named package, and tells of its lock and of a reboot",
    hosts = { "rhel", "fedora" },
    slow = true,
    ignore_writes = READ_MARKS,
    setup = START,
    script = [[
      dnf.key { src = "/srv/key.asc" }
      dnf.repo {
        src = "local", baseurl = "http://@HOST@:8080", gpgkey = "file:///srv/key.asc", options = { repo_gpgcheck = true },
      }
      dnf.update {}
      ansible.role { role = "demo" }
      assert(not host:get(facts.server.reboot_required()))]],
    files = { ["roles/demo/tasks/main.yml"] = "- dnf5: name=demo state=present" },
    check = has("demo", "1.0"),
    steps = {
      {
        script = [[
          dnf.packages { packages = "demo", present = false }
          dnf.packages { packages = "lib" }]],
        hides = "delete lib",
        check = "dnf -y autoremove\n" .. has("lib", "1.0"),
      },
      {
        setup = PUBLISH
          .. [[
          publish kernel-core 1.0 'Provides: /bin/sh' 'touch /run/held; while [ -e /run/held ]; do sleep 0.1; done'
          setsid dnf -y --refresh install kernel-core >/dev/null 2>&1 </dev/null &
          until [ -e /run/held ]; do kill -0 $!; sleep 0.1; done]],
        script = [[dnf.packages { packages = "demo", lock_timeout = 0 }]],
        plan = "will-change",
        fails = "held by process",
      },
      {
        setup = "rm /run/held; while pgrep -x dnf >/dev/null; do sleep 0.1; done",
        script = [[
          if host:get(facts.server.reboot_required()) then
            files.file { path = "/etc/reboot" }
          end]],
        check = "test -e /etc/reboot; ! dnf needs-restarting -r",
      },
      {
        setup = "cd /etc/dnf; mkdir -p repos.override.d; printf '[local]\\nenabled=false\\n' >repos.override.d/99.repo",
        script = [[dnf.repo { src = "local", baseurl = "http://@HOST@:8080" }]],
        fails = "sets enabled=0 for local",
      },
    },
  },
  {
    name = "a module's stream chooses a version, and options reach dnf",
    slow = true,
    needs = { "dnf", "rpmbuild", "modifyrepo_c", "busybox" },
    layers = "managers",
    ignore_writes = READ_MARKS,
    setup = START .. MODULES,
    script = [[
      dnf.repo { src = "local", baseurl = "http://@HOST@:8080", gpgkey = "file:///srv/key.asc" }
      dnf.repo { src = "broken", baseurl = "file:///absent", gpgcheck = false, options = { skip_if_unavailable = true } }
      dnf.module { module = "web", stream = 1 }
      dnf.packages { packages = "app", nobest = true, clean = true, disablerepo = "broken", extra_install_args = "--nodocs" }]],
    plan = "will-change",
    check = has("app", "1.0"),
    steps = {
      {
        script = [[dnf.module { module = "web", stream = "absent" }]],
        fails = "web:absent",
        check = [[dnf module list --enabled --disablerepo=broken | grep -E '^web +1 .*\[e\]']],
      },
      {
        script = [[
          dnf.module { module = "web", stream = "2" }
          dnf.module { module = "web" }
          dnf.update { disablerepo = "broken" }]],
        plan = { "will-change", "no-change", "may-change" },
        check = has("app", "2.0"),
      },
    },
    remove = [[dnf.module { module = "web", enabled = false }]],
    check_removed = [[dnf module list --disabled --disablerepo=broken | grep -E '^web .*\[x\]']],
  },
  {
    name = "a disabled repository, a busy lock and server.packages",
    slow = true,
    needs = { "dnf", "zypper", "rpmbuild", "createrepo_c", "busybox" },
    layers = "managers",
    ignore_writes = READ_MARKS,
    setup = START .. "rpm --import /srv/key.asc; echo ID=fedora >/etc/os-release",
    script = [[
      dnf.repo { src = "extra", baseurl = "http://@HOST@:8080", enabled = false }
      zypper.repo { src = "extra", baseurl = "http://@HOST@:8080" }
      dnf.packages { packages = "demo", enablerepo = "extra" }]],
    check = has("demo", "1.0"),
    steps = {
      {
        script = [[server.packages { packages = "demo", present = false }]],
        check = "dnf history info last | grep 'remove.* demo'",
      },
      {
        script = [[
          zypper.packages { packages = "demo", clean = true, extra_global_install_args = "--gpg-auto-import-keys",
                            extra_install_args = "--no-force-resolution" }
          zypper.packages { packages = "demo", present = false, extra_global_uninstall_args = "--no-refresh",
                            extra_uninstall_args = "--clean-deps" }]],
        plan = "will-change",
        second = false,
        check = "test ! -e /opt/demo.version",
      },
      {
        setup = locked("/var/cache/dnf/metadata_lock.pid"),
        script = [[dnf.packages { packages = "demo", enablerepo = "extra", lock_timeout = 0 }]],
        plan = "will-change",
        fails = "held by process",
      },
      {
        setup = locked("/run/zypp.pid"),
        script = [[zypper.packages { packages = "demo", lock_timeout = 0 }]],
        plan = "will-change",
        fails = "/run/zypp.pid, held by process",
      },
    },
  },
}
