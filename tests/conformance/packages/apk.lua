local function has(name, version)
  return ('test "$(cat /opt/%s.version)" = %s\n'):format(name, version)
end

local function world(entries)
  return ('test "$(xargs </etc/apk/world)" = "%s"\n'):format(entries)
end

return {
  needs = "apk",
  {
    name = "an owned block removes its entries, unless another package needs them",
    hosts = "alpine",
    apk = {
      { name = "demo", version = "1.0-r0", depends = "lib" },
      { name = "addon", version = "1.0-r0", depends = "demo" },
      { name = "lib", version = "1.0-r0" },
      { name = "tool", version = "1.0-r0" },
      { name = "foreign", version = "1.0-r0", depends = "tool" },
      { name = "foo", version = "1.0-r0", provides = "cmd:foo=1" },
      { name = "server", version = "1.0-r0", files = { ["/usr/sbin/dropbear"] = "x" } },
    },
    setup = "mkdir /run/mirror; cp /etc/apk/keys/* /run/mirror/other.pub; cp /etc/apk/repositories /run/repositories",
    script = [[owned("app", function()
      apk.packages { packages = { "server", "addon", "tool", "demo=1.0-r0", "cmd:foo" } }
      apk.key { src = "/run/mirror/other.pub" }
      apk.repo { src = "/run/mirror", tag = "local" }
    end)]],
    check = world("addon cmd:foo demo=1.0-r0 server tool"),
    steps = {
      {
        setup = "apk add --repositories-file /run/repositories foreign",
        script = [[owned("app", function() end)]],
        second = {},
        shows = { "foreign needs it", "/usr/sbin/dropbear" },
        check = world("foreign server tool") .. [[test "$(apk info | sort | xargs)" = "foreign server tool"
          cmp /etc/apk/repositories /run/repositories; test ! -e /etc/apk/keys/other.pub]],
      },
    },
  },
  {
    name = "world gets its own entries and keeps the others",
    hosts = "alpine",
    apk = {
      { name = "demo", version = "1.0-r0", depends = "lib" },
      { name = "lib", version = "2.0-r0" },
      { name = "py3-foo-2to3", version = "0.9_rc1-r3", provides = "cmd:foo=1" },
    },
    script = [[
      apk.packages { packages = { "demo", "cmd:foo" } }
      apk.packages { packages = "demo" }]],
    plan = { "will-change", "no-change" },
    plan_shows = "2.0-r0",
    check = has("lib", "2.0-r0") .. world("cmd:foo demo"),
    steps = {
      { script = [[apk.packages { packages = "lib", present = false }]], plan = "failed", fails = "lib: demo" },
      { script = [[apk.packages { packages = "lib~2" }]], shows = "world", check = world("cmd:foo demo lib~2") },
      { script = [[apk.packages { packages = { "lib~=2", "lib=~2" } }]], first = "skipped", second = false },
      { script = [[server.packages { packages = "lib" }]], first = "skipped", second = false },
      {
        script = [[
          apk.packages { packages = "demo", present = false }
          apk.packages { packages = "demo" }]],
        plan = "will-change",
        second = false,
        check = has("demo", "1.0-r0"),
      },
      { script = [[apk.packages { packages = "absent" }]], plan = "failed", fails = "no such package" },
      { script = [[apk.packages { packages = "--force" }]], fails = "no package for apk", code = 2 },
    },
    remove = [[apk.packages { packages = { "demo", "cmd:foo", "absent" }, present = false }]],
    check_removed = world("lib~2") .. "test ! -e /opt/py3-foo-2to3.version",
  },
  {
    name = "versions, latest, and a broken package",
    hosts = "alpine",
    apk = {
      { name = "demo", version = "1.0-r0" },
      { name = "demo", version = "2.0-r0" },
      { name = "other", version = "1.0-r0" },
      { name = "broken", version = "1.0-r0", postinst = "exit 1" },
      { name = "broken-too", version = "1.0-r0", postinst = "exit 1" },
    },
    script = [[apk.packages { packages = { "demo=1.0-r0", "other" }, update = true, cache_time = 3600 }]],
    check = has("demo", "1.0-r0"),
    steps = {
      { script = [[apk.packages { packages = "broken" }]], fails = "broken", second = "failed" },
      {
        apk = { { name = "other", version = "2.0-r0" } },
        setup = "! apk add broken-too",
        script = [[apk.packages { packages = { "demo", "other" }, update = true, latest = true }]],
        second = "executed-unchanged",
        check = has("demo", "1.0-r0") .. has("other", "2.0-r0"),
      },
      { script = [[apk.packages { packages = "demo>=2" }]], plan_shows = "2.0-r0", check = has("demo", "2.0-r0") },
      { script = [[apk.packages { packages = "demo==2.0-r0" }]], check = "grep -x demo=2.0-r0 /etc/apk/world" },
      {
        apk = { { name = "other", version = "1.5-r0" } },
        setup = "apk del broken broken-too",
        script = "apk.update {}\napk.upgrade { available = true }",
        second = { "executed-unchanged", "skipped" },
        check = has("other", "1.5-r0"),
      },
    },
  },
  {
    name = "a named package outlives the one that it came with, and a repository counts in any file",
    hosts = "alpine",
    apk = {
      { name = "old", version = "1-r0", depends = "tool" },
      { name = "tool", version = "1-r0", provides = "cmd:tool=1" },
      { name = "other", version = "1-r0" },
    },
    setup = "apk add old; mkdir /etc/apk/repositories.d; mv /etc/apk/repositories /etc/apk/repositories.d/a.list",
    script = [[
      apk.repo { src = "@APK@" }
      apk.packages { packages = "tool" }
      apk.packages { packages = "old", present = false }]],
    first = { "skipped", "executed-changed", "executed-changed" },
    hides = "undo each other",
    check = has("tool", "1-r0") .. world("tool"),
    steps = {
      {
        script = [[
          local tried = apk.packages { packages = "tool>~1", _ignore_errors = true }
          assert(tried.changed or tried.error:find "apk 2 cannot keep")
          apk.key { src = "/etc/apk/keys/test.rsa.pub", filename = "copy.pub" }]],
        plan = false,
        second = false,
        check = "apk add",
      },
      { script = [[apk.packages { packages = "cmd:tool", present = false }]], fails = "name tool to remove it" },
      {
        setup = "apk add old; apk del tool",
        script = [[
          apk.packages { packages = "old", present = false }
          apk.packages { packages = "tool" }]],
        plan = false,
        fails = "move the second above the first",
        code = 2,
      },
      { script = [[apk.repo { src = "@APK@", tag = "edge" }]], check = "apk add -s other@edge; ! apk add -s other" },
    },
    remove = [[apk.repo { src = "@APK@", present = false }]],
    check_removed = 'test -z "$(apk search other)"',
  },
  {
    name = "a key, a tagged repository and its package plan whole",
    hosts = "alpine",
    apk = { { name = "demo", version = "1.0-r0" } },
    setup = "mv /etc/apk/keys/test.rsa.pub /root; printf '# mine' >/etc/apk/repositories",
    script = [[
      apk.key { src = "/root/test.rsa.pub" }
      apk.repo { src = "@APK@", tag = "edge" }
      apk.packages { packages = "demo@edge" }]],
    plan = "will-change",
    check = has("demo", "1.0-r0") .. world("demo@edge"),
    remove = [[
      apk.packages { packages = "demo", present = false }
      apk.repo { src = "@APK@/", tag = "edge", present = false }
      apk.key { src = "/root/test.rsa.pub", present = false }]],
    check_removed = [[test "$(cat /etc/apk/repositories)" = '# mine'; test ! -e /etc/apk/keys/test.rsa.pub]],
  },
  {
    name = "keys and repositories need no apk",
    hosts = "busybox",
    http = { ["/a.rsa.pub"] = "-----BEGIN PUBLIC KEY-----\n", ["/page"] = "<html>" },
    script = [[
      apk.key { src = "@HTTP@/a.rsa.pub" }
      apk.repo { src = "@HTTP@/main" }]],
    check = "grep PUBLIC /etc/apk/keys/a.rsa.pub; grep -x @HTTP@/main /etc/apk/repositories",
    steps = {
      {
        setup = [[
          mkdir -p /lib/apk/repositories.d /etc/apk/repositories.d
          echo 'set mirror=http://a.example' >/etc/apk/repositories.d/0.list
          printf '%s\n' 'set -default mirror=http://b.example' 'v3 ${mirror} main extra' >/lib/apk/repositories.d/os.list]],
        script = [[
          apk.repo { src = "http://a.example/extra" }
          apk.repo { src = "http://a.example/main", present = false }]],
        first = { "skipped", "failed" },
        fails = "/etc/apk/repositories.d/os.list",
      },
      { script = [[apk.key { src = "@HTTP@/page" }]], fails = "holds no public key" },
      { script = [[apk.repo { src = "http://a\nhttp://b" }]], fails = "must be a URL", code = 2 },
    },
  },
  {
    name = "a role's tasks install and remove packages",
    hosts = "alpine",
    apk = { { name = "demo", version = "1.0-r0" }, { name = "tool", version = "1.0-r0" } },
    files = {
      ["roles/add/tasks/main.yml"] = "- apk: name=demo update_cache=yes\n- package: name=tool",
      ["roles/drop/tasks/main.yml"] = "- community.general.apk: { name: [demo, tool], state: absent }",
    },
    script = [[ansible.role { role = "add" }]],
    second = { "executed-unchanged", "skipped" },
    check = world("demo tool"),
    remove = [[ansible.role { role = "drop" }]],
    check_removed = world(""),
  },
}
