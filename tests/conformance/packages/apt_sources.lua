-- The test's repository, signed and served by the host itself. /srv/both.asc also holds a second key.
local SIGNED = [[
export GNUPGHOME=/run/gpg; mkdir -m 700 $GNUPGHOME; cd /srv
for name in repo other; do
  gpg -q --batch --passphrase '' --quick-generate-key $name@example.org ed25519
  gpg --with-colons -k $name@example.org | awk -F: '/^fpr/ { print $10; exit }' >$name.id
done
gpg --armor --export repo@example.org >key.asc; gpg --armor --export >both.asc
for file in Packages Release demo_1.0_all.deb; do curl -fsSO @APT@/$file; done
gpg -u repo@example.org --clearsign -o InRelease Release
mkdir pks; cp both.asc pks/lookup; : >/etc/apt/sources.list
busybox httpd -p @HOST@:8080 -h /srv
]]

local function holds(keyring, names)
  local listing = "GNUPGHOME=/run/gpg gpg --show-keys --with-colons %s | awk -F: '/^uid/ { print $10 }' | xargs"
  return ('test "$(%s)" = "%s"\n'):format(listing:format(keyring), names)
end

local ID = [[local function id(name) return host:get(facts.files.content("/srv/" .. name .. ".id")):match("%x+") end
]]

local VENDOR = [[
: >/etc/apt/sources.list; cd /etc/apt/sources.list.d
printf '%s\n' '# mine' 'Types: deb deb-src' 'URIs: http://a.example/' 'Suites: one' ' two' 'Components: main extra' \
  'Signed-By: /etc/a.gpg' '' 'Types: deb' 'URIs: http://b.example' 'Suites: ./' >/etc/vendor
ln -s /etc/vendor vendor.sources
]]

--- A check of all the sources that apt reads, each as `HOST/SUITE/COMPONENT/KIND`.
local function reads(sources)
  local list = "apt-get indextargets --no-release-info --format '$(SITE)/$(RELEASE)/$(COMPONENT)/$(TARGET_OF)'"
  local short = "sed 's|http://||; s|.example||; s|/./$(COMPONENT)||' /run/read | LC_ALL=C sort -u | xargs"
  return ('%s >/run/read\ntest "$(%s)" = "%s"\n'):format(list, short, sources)
end

return {
  {
    name = "a source counts in either format, and apt can always read them all",
    hosts = { "debian", "debian13" },
    needs = "apt-get",
    setup = VENDOR,
    script = [[
      apt.repo { src = "deb http://a.example one main extra" }
      apt.repo { src = "deb-src [signed-by=/etc/a.gpg] http://a.example two main" }
      apt.repo { src = "deb http://a.example two extra", present = false }
      apt.repo { src = "deb-src http://a.example one main extra", present = false }
      apt.repo { src = "deb http://b.example/ ./", present = false }]],
    first = { "skipped", "skipped", "executed-changed", "executed-changed", "executed-changed" },
    check = reads "a/one/extra/deb a/one/main/deb a/two/extra/deb-src a/two/main/deb a/two/main/deb-src"
      .. "grep -x '# mine' /etc/vendor",
    steps = {
      {
        script = [[apt.repo { src = "deb [signed-by=/etc/b.gpg] https://a.example one other", filename = "b" }]],
        plan = "failed",
        fails = "is in /etc/apt/sources.list.d/vendor.sources too",
      },
      {
        script = [[
          apt.sources_file { filename = "b", uris = "http://a.example", suites = "one", components = "x", signed_by = "/b" }]],
        plan = "failed",
        fails = "Conflicting values",
      },
      {
        script = [[apt.repo { src = "deb [signed-by=nonsense] http://c.example ./" }]],
        plan = "failed",
        fails = "apt could not read",
        check = "apt-get indextargets",
      },
      {
        script = [[
          apt.sources_file { filename = "c", uris = "http://c.example", suites = "./" }
          apt.repo { src = "deb http://c.example ./", present = false }]],
        fails = "undo each other",
        code = 2,
      },
      {
        setup = [[
          rm /etc/apt/sources.list.d/vendor.sources
          printf '%s [signed-by=/etc/old.gpg] http://c.example one main\n' deb deb-src >/etc/apt/sources.list]],
        script = [[
          apt.repo { src = "deb [signed-by=/etc/new.gpg] http://c.example one main" }
          apt.repo { src = "deb-src [signed-by=/etc/new.gpg] http://c.example one main" }]],
        check = reads "c/one/main/deb c/one/main/deb-src" .. "! grep old /etc/apt/sources.list",
      },
      {
        setup = "echo 'deb [signed-by=/etc/b.gpg] http://c.example one other' >/etc/apt/sources.list.d/b.list",
        first = { "failed", "not-run" },
        fails = "Conflicting values",
      },
    },
  },
  {
    name = "a signed source, its key and its package plan whole on a host without curl or gpg",
    needs = "gpg",
    apt = { { name = "demo", version = "1.0" } },
    setup = SIGNED .. "rm -f /usr/bin/curl /usr/bin/wget /usr/bin/gpg",
    script = [[
      apt.sources_file {
        filename = "demo", uris = "http://@HOST@:8080", suites = "./", signed_by = "http://@HOST@:8080/key.asc",
      }
      apt.packages { packages = "demo", update = true, cache_time = 3600 }]],
    plan = "will-change",
    check = "test -e /opt/demo.version",
    steps = {
      {
        script = [[
          apt.sources_file {
            filename = "demo", uris = "http://@HOST@:8080", suites = "./", options = { ["By-Hash"] = false },
            signed_by = host:get(facts.files.content("/srv/key.asc")),
          }]],
        check = "rm /var/lib/apt/lists/*_*; apt-get update -o APT::Update::Error-Mode=any",
      },
      { script = [[apt.sources_file { filename = "../x", present = false }]], fails = "may hold only", code = 2 },
      {
        script = [[apt.sources_file { filename = "x", uris = "http://x", suites = "a" }]],
        fails = "needs `components`",
        code = 2,
      },
    },
    remove = [[apt.sources_file { filename = "demo", signed_by = "http://@HOST@:8080/key.asc", present = false }]],
    check_removed = [[test -z "$(find /etc/apt/keyrings /etc/apt/sources.list.d -type f ! -name ubuntu.sources)"]],
  },
  {
    name = "an owned block removes its sources, keys and pins, but no key that another source needs",
    needs = "gpg",
    apt = { { name = "demo", version = "1.0" } },
    setup = SIGNED .. "echo 'deb http://@HOST@:8080 ./ # mine' >/etc/apt/sources.list; cp -a /etc/apt /run/apt",
    script = [[owned("sources", function()
      apt.key { src = "/srv/key.asc", dest = "shared" }
      apt.sources_file { filename = "a", uris = "http://a.example", suites = "./", signed_by = "http://@HOST@:8080/key.asc" }
      apt.repo { src = "deb http://@HOST@:8080/ ./" }
      apt.repo { src = "deb http://user:hunter2@b.example x y" }
      apt.repo { src = "deb http://c.example x y", filename = "c" }
      apt.repo { src = "deb http://d.example x y", filename = "c" }
      apt.pin { packages = "demo", pin = "version 1.*" }
    end)]],
    check = "! grep -r hunter2 /var/lib/deploy /root",
    steps = {
      {
        setup = [[cd /etc/apt
          echo 'deb [signed-by=/etc/apt/keyrings/shared.gpg] http://e.example x y' | tee -a sources.list /run/apt/sources.list]],
        script = [[owned("sources", function()
          apt.repo { src = "deb [arch=amd64] http://d.example/ x y", filename = "c" }
        end)]],
        shows = "a source in /etc/apt/sources.list is signed by it",
        check = [[test "$(cat /etc/apt/sources.list.d/c.list)" = "deb [arch=amd64] http://d.example/ x y"]],
      },
      {
        script = [[owned("sources", function() end)]],
        second = {},
        check = "rm /etc/apt/keyrings/shared.gpg; diff -r /etc/apt /run/apt",
      },
    },
  },
  {
    name = "keys are checked, chosen by id and removed one by one",
    needs = "gpg",
    apt = { { name = "demo", version = "1.0" } },
    setup = SIGNED,
    script = ID
      .. [[
      apt.key { src = "/srv/both.asc", dest = "both.asc" }
      apt.key { src = "http://@HOST@:8080/both.asc", dest = "chosen", keyid = id "other" }
      apt.key { keyserver = "hkp://@HOST@:8080", keyid = "0x" .. id("repo"):sub(-16):lower(), dest = "served.gpg" }]],
    check = holds("/etc/apt/keyrings/both.asc", "repo@example.org other@example.org")
      .. holds("/etc/apt/keyrings/chosen.gpg", "other@example.org")
      .. holds("/etc/apt/keyrings/served.gpg", "repo@example.org"),
    steps = {
      { setup = "rm /srv/pks/lookup", first = "skipped", second = false },
      { script = [[apt.key { src = "http://@HOST@:8080/Release" }]], fails = "holds no OpenPGP public key" },
      { script = [[apt.key { src = "http://@HOST@:8080/absent" }]], fails = "404" },
      { script = ID .. [[apt.key { src = "/srv/key.asc", keyid = id "other" }]], fails = "does not hold the key" },
      {
        script = ID .. [[
          apt.key { keyid = id "other", present = false }
          apt.repo { src = "deb [signed-by=/etc/apt/keyrings/both.asc] http://@HOST@:8080 ./" }]],
        check = holds("/etc/apt/keyrings/both.asc", "repo@example.org")
          .. "test ! -e /etc/apt/keyrings/chosen.gpg; apt-get update -o APT::Update::Error-Mode=any",
      },
    },
    remove = [[apt.key { dest = "served.gpg", present = false }]],
    check_removed = "test ! -e /etc/apt/keyrings/served.gpg",
  },
  {
    name = "one-line sources are found in any list, and other lines stay",
    needs = "apt-get",
    setup = [[
      printf '# mine\ndeb  http://a.example/ stable main  contrib # note\ndeb http://b.example x y' \
        >/etc/apt/sources.list]],
    script = [[
      apt.repo { src = "deb http://a.example stable contrib main", filename = "a" }
      apt.repo { src = "deb [arch=amd64] http://b.example x y", filename = "b" }
      apt.repo { src = "deb http://c.example ./", filename = "c" }]],
    first = { "skipped", "executed-changed", "executed-changed" },
    check = [[
      printf '# mine\ndeb  http://a.example/ stable main  contrib # note\ndeb [arch=amd64] http://b.example x y\n' | cmp - /etc/apt/sources.list
      test "$(ls -I ubuntu.sources /etc/apt/sources.list.d)" = c.list
      apt-get update --print-uris | grep c.example]],
    steps = { { script = [[apt.repo { src = "deb http://a.example stable" }]], fails = "must read as", code = 2 } },
    remove = [[
      apt.repo { src = "deb http://b.example x y", present = false }
      apt.repo { src = "deb http://c.example ./", present = false }]],
    check_removed = [[
      printf '# mine\ndeb  http://a.example/ stable main  contrib # note\n' | cmp - /etc/apt/sources.list
      test -z "$(ls -I ubuntu.sources /etc/apt/sources.list.d)"]],
  },
}
