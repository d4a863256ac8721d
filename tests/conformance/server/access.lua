local BOTH = { "debian", "busybox" }
local ONE = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIDkYp1zrM0VxIYzNqs6BpXCWVPSlM2RBxdfXsMbhLJq9"
local TWO = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGm0uT3vB7c1Xw9kQ2sLr8yHdN5fJ4aZpE6oVtKxWqCi"
local FILE = "/home/pw/.ssh/authorized_keys"

local function holds(format, ...)
  return ("printf '%s' | cmp - %s\n"):format(format:format(...), FILE)
end

local function keys(arguments, ...)
  return ('server.user_authorized_keys { user = "pw", %s }\n'):format(arguments:format(...))
end

local function refused(script, why)
  return { script = script, plan = false, fails = why, code = 2 }
end

return {
  {
    name = "keeps other keys and lines byte for byte",
    hosts = BOTH,
    slow_on = "busybox",
    setup = ("printf '# caf\\351 %s\\r\\n\\nnot a key\\n%s old' >%s"):format(TWO, ONE, FILE),
    files = { ["two.pub"] = TWO .. " two\n" },
    script = keys('public_keys = { "two.pub", "%s other comment" }', ONE),
    check = holds("# caf\\351 %s\\r\\n\\nnot a key\\n%s old\\r\\n%s two\\r\\n", TWO, ONE, TWO),
    steps = {
      {
        setup = ("printf '%s old' >%s; chmod 666 %s"):format(ONE, FILE, FILE),
        script = keys("public_keys = %q", TWO),
        check = holds("%s old\\n%s\\n", ONE, TWO) .. ('test "$(stat -c %%a:%%U %s)" = 600:pw'):format(FILE),
      },
      {
        script = keys("public_keys = %q", 'command="echo a ssh-rsa b",no-pty ' .. TWO),
        check = holds('%s old\\ncommand="echo a ssh-rsa b",no-pty %s\\n', ONE, TWO),
      },
      { script = keys("public_keys = %q, present = false", TWO), check = holds("%s old\\n", ONE) },
      { script = keys("public_keys = %q, delete_keys = true", TWO), check = holds("%s\\n", TWO) },
      {
        script = keys('public_keys = %q, authorized_key_directory = "/etc/ssh/keys"', "no-pty " .. ONE)
          .. [[assert(host:get(facts.server.authorized_keys "/etc/ssh/keys/authorized_keys")[1].options == "no-pty")]],
        check = [[test "$(stat -c %U:%a /etc/ssh/keys /etc/ssh/keys/* | xargs)" = "root:755 root:644"]],
      },
      {
        files = { ["windows.pub"] = "\u{FEFF}" .. ONE .. " notepad\r\n" },
        script = keys('public_keys = "windows.pub"'),
        check = holds("%s\\n%s notepad\\n", TWO, ONE),
      },
      {
        setup = ("cp %s %s2"):format(FILE, FILE),
        script = keys("public_keys = %q, present = false", ONE),
        check = holds("%s\\n", TWO) .. ("cmp %s %s2"):format(FILE, FILE),
      },
      refused(keys("public_keys = %q, delete_keys = true", TWO:sub(1, 60) .. " " .. TWO:sub(61)), "no whole"),
      refused(keys("public_keys = %q", (TWO:gsub("ssh%-ed25519", "ssh-rsa"))), "no whole"),
      refused(keys("public_keys = %q", (TWO:gsub(" ", "\u{A0}"))), "no-break space"),
      refused(keys("public_keys = %q", "no-ptty " .. TWO), "no-ptty"),
      refused(keys("public_keys = %q", "from=10.0.0.1 " .. TWO), "double quotes"),
      refused(keys('public_keys = "\\n", delete_keys = true'), "holds no key"),
      refused(keys("public_keys = %q", ONE) .. keys("public_keys = %q, delete_keys = true", TWO), "in one call"),
      { script = keys('public_keys = "absent.pub"'), plan = false, fails = "absent.pub", code = 2 },
      {
        setup = ("rm %s; ln -s /etc/issue %s; chown -h pw %s"):format(FILE, FILE, FILE),
        script = keys("public_keys = %q", ONE),
        plan = false,
        fails = "symbolic link",
        check = "! grep ssh- /etc/issue",
      },
      {
        script = keys("public_keys = %q", ONE):gsub('"pw"', '"gone"'),
        plan = false,
        fails = "the user gone does not exist",
      },
      { script = keys("public_keys = %q, present = false", ONE):gsub('"pw"', '"gone"'), first = "skipped" },
    },
  },
  {
    name = "a new membership shows in the next command",
    hosts = BOTH,
    data = [[ssh_user = "ops"]],
    setup = "echo team:x:4200:pw,ghost >>/etc/group; echo 'team:!::pw,ghost' >>/etc/gshadow",
    script = [[
      server.group_member { group = "team", user = "ops", _sudo = true }
      server.user { user = "ops", groups = "adm", append = true, _sudo = true }
      server.shell { commands = "id -Gn >groups", creates = "groups" }
    ]],
    check = [[
      test "$(cat /home/ops/groups)" = "ops adm team"
      grep -qx team:x:4200:pw,ghost,ops /etc/group
    ]],
    steps = {
      {
        script = [[server.group_member { group = "gone", user = "ops", _sudo = true }]],
        plan = false,
        fails = "the group gone does not exist",
      },
      refused(
        [[for _, group in ipairs { "adm", "team" } do server.user { user = "pw", groups = group, _sudo = true } end]],
        "`append = true`"
      ),
      {
        script = [[files.line { path = "/etc/doas.conf", line = "permit nopas pw", _sudo = true }]],
        fails = "syntax error",
        check = "doas -C /etc/doas.conf",
      },
      { script = [[server.user { user = "pw", password = "*" }]], plan = false, fails = "/etc/shadow is not readable" },
    },
    remove = [[
      server.group_member { group = "team", user = "ops", present = false, _sudo = true }
      server.group_member { group = "team", user = "ghost", present = false, _sudo = true }
      server.group_member { group = "gone", user = "ops", present = false, _sudo = true }
    ]],
    check_removed = "grep -qx team:x:4200:pw /etc/group",
  },
  {
    name = "sudoers rules are checked before they count",
    hosts = { "debian", "busybox", "ubuntu" },
    needs = "visudo",
    script = [[server.sudoers { filename = "pw", rules = { "# id only", "nobody ALL=(root) NOPASSWD: /usr/bin/id" } }]],
    check = [[
      test "$(stat -c %a:%U:%G /etc/sudoers.d/pw)" = 440:root:root
      test "$(sudo -u nobody sudo -n /usr/bin/id -u)" = 0
    ]],
    steps = {
      {
        script = [[server.sudoers { filename = "pw", rules = "nobody ALL=(" }]],
        fails = "syntax error",
        check = 'grep -q NOPASSWD /etc/sudoers.d/pw\ntest -z "$(ls -A /etc/sudoers.d | grep deploy)"',
      },
      {
        setup = "echo 'Cmnd_Alias CLOCK = /bin/date' >/etc/sudoers.d/first; chmod 440 /etc/sudoers.d/first",
        script = [[server.sudoers { filename = "pw", rules = "Cmnd_Alias CLOCK = /bin/true" }]],
        fails = "CLOCK",
        check = "visudo -c",
      },
      refused([[for n = 1, 2 do server.sudoers { filename = "loop", rules = "# " .. n } end]], "its own `filename`"),
      {
        setup = "sed -i /includedir/d /etc/sudoers",
        script = [[server.sudoers { filename = "other", rules = "nobody ALL=(root) /bin/true" }]],
        fails = "@includedir",
      },
      { script = [[server.sudoers { filename = "a.conf", rules = "" }]], plan = false, fails = "a dot", code = 2 },
    },
    remove = [[server.sudoers { filename = "pw", present = false }]],
    check_removed = "test ! -e /etc/sudoers.d/pw",
  },
  {
    name = "each refusal of sudo-rs names its cure",
    hosts = "ubuntu",
    data = [[ssh_user = "ops", _sudo = true]],
    script = [[server.user { user = "app" }
      files.file { path = "/home/app/own", _sudo_user = "app" }]],
    check = [[test "$(stat -c %U /home/app/own)" = app]],
    steps = {
      { script = [[files.file { path = "/tmp/a", _sudo_user = "absent" }]], plan = false, fails = "create that user" },
      {
        setup = "rm /etc/sudoers.d/*",
        script = [[files.file { path = "/tmp/a" }]],
        plan = false,
        fails = "to run sh in sudoers",
      },
    },
  },
  {
    name = "a new environment shows in the next sudo command",
    data = [[ssh_user = "ops", _sudo = true]],
    setup = "echo 'session required pam_env.so' >>/etc/pam.d/sudo",
    script = [[
      files.line { path = "/etc/environment", line = "FOO=1" }
      server.shell { commands = 'echo "$FOO" >/srv/foo', creates = "/srv/foo" }
    ]],
    check = [[test "$(cat /srv/foo)" = 1]],
  },
}
