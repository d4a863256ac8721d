return {
  {
    name = "edits a file from the lower layer of an overlay",
    script = [[files.line { path = "/etc/environment", line = "A=1" }]],
    check = "grep -qx A=1 /etc/environment",
  },
  {
    name = "a line is literal and whole",
    hosts = { "debian", "busybox" },
    setup = [[printf '#foo=1\nlast' > /srv/f; printf 'a\r\nport=1\r\n' > /srv/crlf]],
    script = [[
      files.line { path = "/srv/f", line = "foo=1" }
      files.line { path = "/srv/f", line = "0 7 * * * /bin/job" }
      files.line { path = "/srv/crlf", line = "port=2", match = "^port=\\d$" }
      files.line { path = "/srv/crlf", line = "b" }
assert(table.concat(host:get(facts.files.lines "/srv/crlf"), " ") == "a port=2 b")
assert(table.concat(host:get(facts.files.lines("/srv/f", "^#?foo")), " ") == "#foo=1 foo=1")
assert(host:get(facts.files.lines "/srv/absent") == false)]],
    check = [[
      printf '#foo=1\nlast\nfoo=1\n0 7 * * * /bin/job\n' | cmp - /srv/f
      printf 'a\r\nport=2\r\nb\r\n' | cmp - /srv/crlf]],
    remove = [[
      files.line { path = "/srv/f", match = "foo", present = false }
      files.line { path = "/srv/f", line = "0 7 * * * /bin/job", present = false }
      files.line { path = "/srv/absent", line = "x", present = false }]],
    check_removed = [[test "$(cat /srv/f)" = last; test ! -e /srv/absent]],
  },
  {
    name = "match replaces the last and anchors place a new line",
    setup = [[printf '#Port 22\nPort 22\nMatch User a\nMatch User b\n' > /srv/f; chown ops /srv/f; chmod 640 /srv/f]],
    script = [[
      files.line { path = "/srv/f", line = "Port 2222", match = "^#?Port " }
      files.line { path = "/srv/f", line = "UseDNS no", before = "^Match " }
      files.line { path = "/srv/f", line = "X 1", after = "Port" }]],
    check = [[
      printf '#Port 22\nPort 2222\nX 1\nUseDNS no\nMatch User a\nMatch User b\n' | cmp - /srv/f
      test "$(stat -c '%U %a' /srv/f)" = "ops 640"]],
    steps = {
      {
        setup = [[printf '\357\273\277a=1\n' >/srv/marked]],
        script = [[
          files.line { path = "/srv/marked", line = "a=2", match = "^a=" }
          files.block { path = "/srv/marked", content = "b", line = "a=2", before = true, marker = "({mark})",
                        begin = "[", ["end"] = "]", escape_regex_characters = true }]],
        check = [[printf '\357\273\277([)\nb\n(])\na=2\n' | cmp - /srv/marked]],
      },
      {
        script = [[files.line { path = "/srv/absent", line = "a", create = false }]],
        fails = "`create` is false",
        check = "test ! -e /srv/absent",
      },
    },
  },
}
