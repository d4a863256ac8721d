local ONE = "7692c3ad3540bb803c020b3aee66cd8887123234ea0c6e7143c0add73ff431ed"
local TWO_SHA1 = "ad782ecdac770fc6eb9a62e44f90873fb97fb26b"
local GZIP = { ["Content-Encoding"] = "gzip" }

---@param name string
---@param hosts string
---@param setup string?
local function checksums(name, hosts, setup)
  return {
    name = "checksums, mirrors and extract with " .. name,
    hosts = hosts,
    needs = hosts ~= "busybox" and { "curl", setup and "wget" } or nil,
    layers = setup and "downloads",
    setup = setup,
    controller = "mkdir p; printf one > p/tool; tar -czf t.tgz ./p; zip -qr t.zip p; gzip <p/tool >one.gz; gzip <t.zip >t.zip.gz",
    http = {
      ["/one"] = "one",
      ["/two"] = "two",
      ["/t.tgz"] = { file = "t.tgz" },
      ["/t.zip"] = { file = "t.zip" },
      ["/coded"] = { file = "one.gz", headers = GZIP },
      ["/coded.zip"] = { file = "t.zip.gz", headers = GZIP },
      ["/coded.tgz"] = { file = "t.tgz", headers = GZIP },
      ["/nowhere"] = { status = 300, body = "choose" },
      ["/moved"] = { status = 302, headers = { Location = "/one" } },
    },
    script = ([[
      files.download { src = { "@HTTP@/absent", "@HTTP@/two", "@HTTP@/moved" }, dest = "/srv/d/it's", sha256sum = "ONE", user = "ops", mode = "750" }
      files.download { src = "@HTTP@/t.tgz", dest = "/srv/d/tar", extract = "p/tool", sha256sum = "ONE", temp_dir = "/tmp" }
      files.download { src = "@HTTP@/t.zip", dest = "/srv/d/zip", extract = "p/tool" }
      files.file { path = "/srv/d/it's", mode = "750" }]]):gsub("ONE", ONE),
    plan = { "will-change", "will-change", "will-change", "no-change" },
    check = [[cd /srv/d; test "$(cat *) $(stat -c '%U%a' * | tr '\n' ' ')$(ls -A | wc -l)" = "oneoneone ops750 root644 root644 3"]],
    steps = {
      { servers_down = true, setup = "chmod 600 /srv/d/it*", plan = false },
      {
        script = [[files.download { src = "@HTTP@/one", dest = "/srv/d/it's", sha1sum = "]] .. TWO_SHA1 .. [[" }]],
        fails = "wrong checksum",
        check = [[cd /srv/d; test "$(cat it*) $(ls -A | wc -l)" = "one 3"]],
      },
      {
        script = [[files.download { src = "@HTTP@/absent", dest = "/srv/d/zip", force = true }]],
        fails = "404",
        check = "test -s /srv/d/zip",
      },
      {
        script = [[files.download { src = "@HTTP@/t.tgz", dest = "/srv/d/x", extract = "no" }]],
        fails = "no",
        check = "test ! -e /srv/d/x",
      },
      {
        script = [[files.download { src = "@HTTP@/two", dest = "/srv/d/it's", sha1sum = "]] .. TWO_SHA1 .. [[" }]],
        check = [[cd /srv/d; test "$(cat it*) $(stat -c %U%a it*)" = "two ops750"]],
      },
      {
        setup = "touch -d 2001-01-01 /srv/d/tar /srv/d/zip",
        script = [[
          files.download { src = "@HTTP@/one", dest = "/srv/d/tar", cache_time = 3600 }
          files.download { src = "@HTTP@/two", dest = "/srv/d/zip", cache_time = 3600 }]],
        plan = "may-change",
        first = { "executed-unchanged", "executed-changed" },
      },
      {
        script = ([[
          files.download { src = "@HTTP@/coded", dest = "/srv/e/text" }
          files.download { src = "@HTTP@/coded", dest = "/srv/e/summed", sha256sum = "ONE" }
          files.download { src = { "@HTTP@/nowhere", "@HTTP@/coded.zip" }, dest = "/srv/e/zip", extract = "p/tool" }
          files.download { src = { "@HTTP@/nowhere", "@HTTP@/coded.tgz" }, dest = "/srv/e/tar" }]]):gsub(
          "ONE",
          ONE
        ),
        check = [[cd /srv/e; test "$(cat text summed zip; gzip -dc <tar | tar -xO ./p/tool)" = oneoneoneone]],
      },
    },
  }
end

---@param page string
---@param more string?
---@return string
local function from(page, more)
  return ('files.download { src = "@HTTP@/%s", dest = "/srv/tool"%s }'):format(page, more or "")
end

return {
  checksums("curl", "debian"),
  checksums("GNU wget", "debian", "rm /usr/bin/curl"),
  checksums("the wget of BusyBox", "busybox"),
  {
    name = "a new address is followed",
    hosts = { "debian", "busybox" },
    needs = "curl",
    http = { ["/1.0"] = "1.0", ["/2.0"] = "2.0", ["/2.0?signature=5ec7"] = "2.0", ["/3.0"] = "3.0 and more" },
    setup = "printf own > /srv/tool",
    script = from("1.0"),
    plan = "no-change",
    first = "skipped",
    check = [[test "$(cat /srv/tool)" = own]],
    steps = {
      { script = from("2.0"), plan = "may-change", first = "executed-changed", check = "grep -x 2.0 /srv/tool" },
      {
        setup = "touch -d 2001-01-01 /srv/tool",
        script = from("2.0?signature=5ec7"),
        first = "executed-unchanged",
        check = [[test "$(date -r /srv/tool +%Y)" = 2001
          ! grep -rq -e signature -e http /var/lib/deploy/memos || exit 1]],
      },
      { setup = "printf own > /srv/tool", first = "executed-changed", check = "grep -x 2.0 /srv/tool" },
      { setup = "printf edited > /srv/tool", first = "skipped" },
      { script = from("absent"), fails = "404", check = "grep -x edited /srv/tool" },
      { setup = "rm /srv/tool", script = from("3.0"), plan = "will-change", check = "grep more /srv/tool" },
      {
        setup = "printf two > /srv/tool",
        script = from("absent", ', sha1sum = "' .. TWO_SHA1 .. '"'),
        plan = "no-change",
        first = "skipped",
      },
    },
  },
  {
    name = "bad input is refused",
    hosts = "busybox",
    script = [[files.download { src = "@HTTP@/x", dest = "/srv/x", headers = { Authorization = "a" } }]],
    fails = "install curl",
    steps = {
      {
        script = [[files.download { src = "@HTTP@/x", dest = "/srv/x", sha384sum = ("0"):rep(96) }]],
        plan = "failed",
        fails = "sha384sum is not installed",
      },
      { script = [[files.download { src = "-o/etc/x", dest = "/srv/x" }]], fails = "http://", code = 2 },
      { script = [[files.download { src = "@HTTP@/x", dest = "/srv/x", md5sum = "abc" }]], fails = "32 hex", code = 2 },
      {
        script = [[files.download { src = "@HTTP@/x", dest = "/srv/x", headers = { A = "b\nurl = c" } }]],
        fails = "line break",
        code = 2,
      },
      { script = [[files.download { src = "@HTTP@/x", dest = "/srv" }]], fails = "the file itself" },
      {
        setup = "ln -s /srv /home/ops/planted; chown -h ops /home/ops/planted",
        script = [[files.download { src = "@HTTP@/x", dest = "/home/ops/planted/x" }]],
        fails = "symbolic link",
      },
    },
  },
  {
    name = "a checksum is taken from a list in any of its usual forms",
    hosts = { "debian", "busybox" },
    controller = [[mkdir gtk; printf one >tool; printf two >gtk/tool; printf one >'a b'; tar -czf t.tgz tool
      sha256sum ./gtk/tool ./tool t.tgz >SUMS; { echo '# made today'; cksum -a blake2b tool; sha512sum --tag gtk/tool tool; } >BSD
      { printf '\357\273\277'; sha256sum -b 'a b' tool | sed 's/$/\r/'; } >CRLF; sha1sum <tool | cut -c-40 >bare
      openssl dgst -sha256 tool gtk/tool >openssl]],
    http = {
      ["/tool"] = "one",
      ["/gtk/tool"] = "two",
      ["/a b"] = "one",
      ["/t.tgz"] = { file = "t.tgz" },
      ["/SUMS"] = { file = "SUMS" },
      ["/BSD"] = { file = "BSD" },
      ["/CRLF"] = { file = "CRLF" },
      ["/bare"] = { file = "bare" },
      ["/openssl"] = { file = "openssl" },
    },
    script = [[
      files.download { src = "@HTTP@/gtk/tool", dest = "/srv/1", sha256sum = "@HTTP@/SUMS" }
      files.download { src = "@HTTP@/tool", dest = "/srv/2", sha512sum = "@HTTP@/BSD", sha1sum = "@HTTP@/bare" }
      files.download { src = "@HTTP@/a b", dest = "/srv/3", sha256sum = "@HTTP@/CRLF" }
      files.download { src = "@HTTP@/tool", dest = "/srv/4", sha256sum = "@HTTP@/openssl" }
      files.download { src = "@HTTP@/t.tgz", dest = "/srv/5", sha256sum = "@HTTP@/SUMS", extract = "tool" }]],
    plan = "will-change",
    check = [[test "$(cat /srv/?)" = twooneoneoneone]],
    steps = {
      {
        controller = "printf new >gtk/tool; sha256sum ./gtk/tool ./tool t.tgz >SUMS",
        http = { ["/gtk/tool"] = "new", ["/SUMS"] = { file = "SUMS" } },
        setup = "echo drift | tee /srv/2 >/srv/5",
        first = { "executed-changed", "executed-changed", "skipped", "skipped", "executed-changed" },
        check = [[test "$(cat /srv/?)" = newoneoneoneone]],
      },
      {
        script = [[files.download { src = "@HTTP@/t.tgz", dest = "/srv/5", sha1sum = "@HTTP@/bare", extract = "tool" }]],
        fails = "wrong checksum",
      },
      {
        script = [[files.download { src = "@HTTP@/t.tgz", dest = "/srv/1", sha256sum = "@HTTP@/CRLF" }]],
        fails = "no entry for t.tgz",
      },
      {
        script = [[files.download { src = "@HTTP@/tool", dest = "/srv/1", sha256sum = "@HTTP@/absent" }]],
        fails = "404",
        check = [[test "$(cat /srv/?)" = newoneoneoneone]],
      },
    },
  },
}
