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
  {
    name = "back-references keep part of a line, and what would not settle is refused",
    setup = [[cd /srv; printf '\357\273\277A="quiet"\r\nport=1 # old\r\n#port=9\r\n#x=1\r\n#x=2' >f; cp f f.old]],
    script = [=[
      files.line { path = "/srv/f", match = [[^A="(.*?)(?: audit=1)?"$]], line = [[A="\1 audit=1"]], backrefs = true }
      files.line { path = "/srv/f", match = [[^(?<key>#?port)=]], line = [[\g<key>=9]], backrefs = true }
      files.line { path = "/srv/f", match = "^(absent)", line = [[\1=1]], backrefs = true }]=],
    plan = { "will-change", "will-change", "no-change" },
    check = [[cd /srv; printf '\357\273\277A="quiet audit=1"\r\nport=9\r\n#port=9\r\n#x=1\r\n#x=2' | cmp - f]],
    steps = {
      {
        setup = "cp /srv/f.old /srv/f",
        script = [=[files.line { path = "/srv/f", match = '^A="(.*)"', line = [[A="\1 b"]], backrefs = true }]=],
        fails = "line 1 of /srv/f would change on every run",
      },
      {
        script = [=[files.line { path = "/srv/f", match = "^#(x=.*)", line = [[\1]], backrefs = true }]=],
        fails = "also finds line 4",
        check = "cmp /srv/f /srv/f.old",
      },
      {
        script = [=[files.line { path = "/srv/f", match = "^#(x=.*)", line = [[\1]], backrefs = true, multiple = true }]=],
        check = [[test "$(tail -n 2 /srv/f)" = "$(printf 'x=1\r\nx=2')"]],
      },
      {
        script = [=[files.line { path = "/srv/absent", match = "(a)", line = [[\1]], backrefs = true }]=],
        fails = "does not exist",
      },
      {
        script = [=[files.line { path = "/srv/f", match = "(a)", line = [[\2]], backrefs = true }]=],
        fails = "group 2",
        code = 2,
      },
      {
        script = [[files.line { path = "/srv/f", match = "(a)", line = "\1", backrefs = true }]],
        fails = "control character",
        code = 2,
      },
    },
  },
  {
    name = "every match is replaced, or all but one are removed",
    setup = [[cd /srv; printf '%s\n' 'ns 1' a 'ns 2' 'ns 9' b 'ns 3' | tee one >each
      printf '%s\n' 'Port 1' 'MaxSessions 4' 'Port 2' 'MaxAuthTries 9' 'MaxSessions 5' 'Match User ops' \
        '  MaxSessions 6' '  MaxAuthTries 8' >sshd_config]],
    script = [=[
      files.line { path = "/srv/one", match = "^ns ", line = "ns 9", exclusive = true }
      files.line { path = "/srv/each", match = "^ns ", line = "ns 9", multiple = true }
      files.line { path = "/srv/new", match = "^ns ", line = "ns 9", multiple = true }
      local path = "/srv/sshd_config"
      files.line { path = path, match = "^Port ", line = "Port 3", exclusive = true }
      files.line { path = path, match = "MaxSessions", line = "MaxSessions 2", exclusive = true }
      files.line { path = path, match = [[^(\s*MaxAuthTries) ]], line = [[\1 3]], backrefs = true }]=],
    check = [[cd /srv; test "$(xargs <one)" = 'a b ns 9'
      test "$(xargs <each)" = 'ns 9 a ns 9 ns 9 b ns 9'
      test "$(cat new)" = 'ns 9'
      effect() { sshd -T -f sshd_config -C user="$1" | grep -E '^(port|maxsessions|maxauthtries) ' | sort | xargs; }
      test "$(effect root)" = 'maxauthtries 3 maxsessions 2 port 3'
      test "$(effect ops)" = 'maxauthtries 8 maxsessions 6 port 3']],
    steps = {
      {
        setup = "echo 'ns 9' >>/srv/one; echo 'ns 4' >>/srv/each",
        check = [[test "$(xargs </srv/one)" = 'a b ns 9'; ! grep 4 /srv/each]],
      },
    },
  },
  {
    name = "a call from another tool does what its writer meant, or is refused",
    setup = [[cd /srv; printf 'cat <<EOF\nEOF\nz\n' >ends; printf 'a\r\nb\r\nc\r\nd\r\nc\r\n' >crlf
      printf '%s\n' 'Port 22' '#Port 23' '/swap none swap sw' '1 2 3 4 5 job' '[main]' 'kern.* /a' 'kern.err /a' | tee fstab >conf
      echo '{"a.b": 1, "list": ["x", "y"]}' >json]],
    script = [=[
      files.line { path = "/srv/ends", line = "top", before = "BOF" }
      files.block { path = "/srv/ends", content = "end", marker = "{mark}", after = "EOF" }
      files.line { path = "/srv/crlf", line = "x", after = [[b\nc]] }
      files.replace { path = "/srv/crlf", text = [[^a\nb\n]], replace = [[1\n2\n]] }
      files.line { path = "/srv/crlf", match = [[^d\n]], present = false }
      files.block { path = "/srv/crlf", content = "y", marker = "{mark}", line = "^c", after = true }
      files.line { path = "/srv/conf", line = "Port 24", match = "^#?Port" }
      for _, line in ipairs { "Port 2", "* * * * * job", "[mini]", "job" } do
        files.line { path = "/srv/conf", line = line, present = false }
      end
      files.line { path = "/srv/conf", line = "kern.* /a", present = false, escape_regex_characters = true }
      files.line { path = "/srv/conf", line = "^a rule for logcheck$" }]=],
    check = [[cd /srv; test "$(xargs <ends)" = 'top cat <<EOF EOF z BEGIN end END'
      printf '%s\r\n' 1 2 c BEGIN y END x c | cmp - crlf
      printf '%s\n' 'Port 24' '#Port 23' '/swap none swap sw' '1 2 3 4 5 job' '[main]' 'kern.err /a' '^a rule for logcheck$' | diff - conf]],
    steps = {
      {
        script = [[files.line { path = "/srv/conf", line = "^Port .*", present = false }]],
        fails = "pattern for line 1",
      },
      { script = [[files.line { path = "/srv/fstab", line = "swap", present = false }]], fails = "pattern for line 3" },
      { script = [[files.line { path = "/srv/conf", line = "^Port 25$" }]], fails = "pattern for line 1" },
      { script = [[files.line { path = "/srv/crlf", match = "1\n2", present = false }]], fails = "spans lines 1 to 2" },
      {
        script = [=[files.replace { path = "/srv/conf", text = [[^Port [0-9]\+]], replace = "Port 1" }]=],
        fails = "[[^Port [0-9]+]]",
      },
      {
        script = [[for _, name in ipairs { "a", "b" } do files.block { path = "/srv/new", content = name } end]],
        fails = "its own `marker`",
        code = 2,
      },
      { script = [[files.json { path = "/srv/json", key = "a.b", value = 2 }]], fails = 'the one name "a.b"' },
      { script = [[files.json { path = "/srv/json", key = "list.1", present = false }]], fails = "has a list" },
      {
        script = [[files.json { path = "/srv/json", key = "list", value = "x", present = false }]],
        fails = "not `value`",
      },
      {
        script = [[files.json { path = "/srv/json", key = "list", value = {} }]],
        check = [=[grep -F '[]' /srv/json]=],
      },
    },
  },
  {
    name = "a file keeps one encoding",
    needs = "iconv",
    setup = [[cd /srv; echo a=1 | iconv -t utf-16 >marked; echo a=1 | iconv -t utf-16be >bare; echo a=1 | gzip >packed
      printf 'a=\351\n' >latin; printf '\357\273\277a=1\n' >utf8]],
    script = [[files.replace { path = "/srv/utf8", text = "^a=1", replace = "a=é" }
      files.line { path = "/srv/latin", line = "b=\xE8" }]],
    check = [[cd /srv; printf '\357\273\277a=é\n' | cmp - utf8; test "$(iconv -f latin1 -t utf-8 latin | tr '\n' ' ')" = 'a=é b=è ']],
    steps = {
      { script = [[files.ini { path = "/srv/marked", key = "b", value = 1 }]], fails = "is UTF-16" },
      { script = [[files.replace { path = "/srv/bare", text = "a=1", replace = "b" }]], fails = "is UTF-16" },
      { script = [[server.etc_hosts { path = "/srv/marked", ip = "::1", hostnames = "a" }]], fails = "is UTF-16" },
      { script = [[files.block { path = "/srv/packed", content = "b" }]], fails = "is compressed" },
      { script = [[files.line { path = "/srv/latin", line = "c=é" }]], fails = "is not UTF-8" },
    },
  },
}
