local KEYS = [[for name in ada bob; do ssh-keygen -qt ed25519 -N '' -C "$name" -f "/run/$name"; done
chmod 644 /run/*.pub
]]
local PRELUDE = [[local function key(name) return host:get(facts.files.content("/run/" .. name .. ".pub")) end
local ada, bob = key "ada", key "bob"
]]

-- `as USER KEY COMMAND` is a real login to the host's own sshd.
local AS = [[as() {
  ssh -F none -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o BatchMode=yes -i "/run/$2" \
    "$1@@HOST@" "$3" </dev/null
}
]]

local function block(body, options)
  return PRELUDE
    .. ('owned("staff", { %s }, function()\n%s\nend)\nfiles.directory { path = "/tmp" }\n'):format(options or "", body)
end

local GROUP = 'server.group { group = "staffers" }\n'
local ADA = [[server.user { user = "ada", shell = "/bin/sh", groups = { "staffers", "adm" }, public_keys = ada }
server.sudoers { filename = "ada", rules = "ada ALL=(ALL) NOPASSWD: ALL" }
server.user_authorized_keys { user = "root", public_keys = ada }
]]
local BOB = [[server.user { user = "bob", shell = "/bin/sh", groups = "staffers", public_keys = bob,
  _create_only = { "groups", "public_keys" } }
server.group_member { group = "adm", user = "pw" }
]]

-- Whatever lets `ops` in and makes it root, and the same for others.
local ACCESS = [[server.user { user = "ops", public_keys = { "login.pub", ada } }
for _, group in ipairs { "remote", "deployers", "plain" } do
  server.group { group = group }
  server.group_member { group = group, user = "ops" }
  server.group_member { group = group, user = "pw" }
end
server.sudoers { filename = "aliases", rules = "Cmnd_Alias SHELLS = /bin/sh, /usr/bin/sh" }
server.sudoers { filename = "deployers", rules = { "User_Alias US = nobody,\\", " %deployers", "US ALL=NOPASSWD: SHELLS" } }
server.sudoers { filename = "narrow", rules = "ops ALL=(root) NOPASSWD: /usr/bin/id" }
files.put { dest = "/etc/sudoers.d/terminal", content = "Defaults:ops !requiretty\n", mode = "440" }
files.line { path = "/etc/sudoers", line = "pw ALL=(ALL) NOPASSWD: ALL # as ops" }
files.line { path = "/etc/doas.conf", line = "permit nopass ops" }
files.line { path = "/etc/doas.conf", line = "permit pw" }
]]

local ROOT_KEYS = [[server.user_authorized_keys { user = "root", public_keys = { "login.pub", ada } }]]
local COPY_KEY = "ssh-keygen -yf ~/.ssh/id_ed25519 >login.pub"

return {
  {
    name = "a colleague who is deleted can no longer log in",
    hosts = { "debian", "alpine" },
    slow_on = "alpine",
    needs = "visudo",
    setup = KEYS .. "cp /root/.ssh/authorized_keys /run/root_keys",
    script = block(GROUP .. BOB .. ADA),
    check = AS .. [[test "$(as ada ada 'sudo -n id -u')" = 0
      as root ada true
      as ada ada 'chmod 750 .; umask 077; echo mine >notes; id -u' >/run/uid]],
    steps = {
      {
        script = block(GROUP .. BOB),
        shows = "/home/ada, the home of ada is no longer declared",
        check = AS .. [[! as ada ada true || exit 1
          ! as root ada true || exit 1
          ! grep -w ada /etc/passwd /etc/shadow /etc/group || exit 1
          test ! -e /etc/sudoers.d/ada
          cmp /run/root_keys /root/.ssh/authorized_keys
          as bob bob 'id -Gn' | grep -w staffers
          test "$(cat /home/ada/notes)" = mine
          test -z "$(find /home/ada -user "$(cat /run/uid)" -o -group "$(cat /run/uid)")"]],
      },
      {
        script = block(GROUP .. BOB .. ADA),
        check = AS .. [[test "$(as ada ada 'cat notes')" = mine]],
      },
      {
        setup = [[su ada -c 'sleep 300 </dev/null >/dev/null 2>&1 & echo $!' >/run/pid
          echo "$(cat /run/bob.pub)" >>/home/ada/.ssh/authorized_keys]] .. "\n" .. AS .. "as ada bob true",
        script = block "",
        departs = true,
        fails = "ada is now locked, but stays while it has processes",
        check = AS .. [[! as ada bob true || exit 1
          kill "$(cat /run/pid)"]],
      },
      {
        check = [[! grep -E 'ada|bob|staffers|^adm:.*pw' /etc/passwd /etc/shadow /etc/group || exit 1
          id pw]],
      },
    },
  },
  {
    name = "leaves the accounts of others",
    hosts = { "debian", "busybox" },
    setup = [[start="ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI"
      echo "${start}DkYp1zrM0VxIYzNqs6BpXCWVPSlM2RBxdfXsMbhLJq9" >/run/ada.pub
      echo "${start}Gm0uT3vB7c1Xw9kQ2sLr8yHdN5fJ4aZpE6oVtKxWqCi" >/run/bob.pub
      echo older:x:4300: >>/etc/group; echo team:x:4301:pw >>/etc/group
      cat /run/ada.pub >>/home/pw/.ssh/authorized_keys; cp /home/pw/.ssh/authorized_keys /run/pw_keys]],
    script = block [[
      for _, name in ipairs { "joined", "primary", "remade", "team", "needed" } do server.group { group = name } end
      for _, name in ipairs { "older", "again", "used", "acts" } do server.user { user = name, ensure_home = false } end
      server.user { user = "pw", groups = { "team", "joined" }, append = true, public_keys = { ada, bob } }
    ]],
    check = "id older",
    steps = {
      {
        setup = [[sed -i 's/^joined:.*/&,ops/; s/^remade:x:[0-9]*/remade:x:4400/' /etc/group
          sed -i 's/^again:x:[0-9]*/again:x:4500/' /etc/passwd
          echo "guest:x:4600:$(grep ^primary: /etc/group | cut -d: -f3)::/:/bin/false" >>/etc/passwd]],
        script = block "" .. [[files.file { path = "/srv/used", user = "used", group = "needed" }
          files.file { path = "/tmp/acts", _sudo_user = "acts" }]],
        shows = {
          "it still has members: ops",
          "it is the primary group of guest",
          "the group remade is no longer declared, but it stays",
          "the user again is no longer declared, but it stays",
        },
        check = [[cmp /run/pw_keys /home/pw/.ssh/authorized_keys
          grep -x older:x:4300: /etc/group
          grep -x team:x:4301:pw /etc/group
          grep -x 'joined:.*:ops' /etc/group
          test "$(stat -c %U:%G /srv/used)" = used:needed
          id again
          id acts
          id pw
          ! id older]],
      },
    },
  },
  {
    name = "leaves what the login needs",
    slow = true,
    data = [[ssh_user = "ops", _sudo = true]],
    controller = COPY_KEY,
    setup = KEYS,
    script = block(ACCESS, "adopt = true"),
    check = AS .. "as ops ada true",
    steps = {
      {
        setup = [[rm /etc/sudoers.d/test-users; sed -i '1i Defaults requiretty' /etc/sudoers
          echo 'AllowGroups root remo*' >/etc/ssh/sshd_config.d/groups.conf
          kill -HUP "$(cat /run/sshd.pid)"
          until ssh-keyscan -t ed25519 @HOST@ | grep -q .; do sleep 0.1; done]],
        script = block "",
        shows = { "this run logs in as that user", "logs in as ops by it", "get past sshd", "become root" },
        check = AS .. [[! as ops ada true || exit 1
          test "$(id -Gn ops)/$(id -Gn pw)" = "ops remote deployers/pw"
          test "$(ls /etc/sudoers.d | grep -v README | xargs)" = "aliases deployers terminal"
          ! grep ^pw /etc/sudoers || exit 1
          test "$(xargs </etc/doas.conf)" = "permit nopass root permit nopass ops"]],
      },
      { script = [[files.file { path = "/root/still-in" }]], check = "test -e /root/still-in" },
    },
  },
  {
    name = "leaves the login's key, however it was written",
    controller = COPY_KEY,
    setup = KEYS .. "rm /home/pw/.ssh/authorized_keys; mv /root/.ssh/authorized_keys /root/.ssh/authorized_keys2",
    script = block [[
      local own = controller.file("login.pub"):text()
      files.line { path = "/root/.ssh/authorized_keys", line = own:match "[^\n]*" }
      files.line { path = "/root/.ssh/authorized_keys", line = ada:match "[^\n]*" }
      files.put { dest = "/home/pw/.ssh/authorized_keys", src = "login.pub" }
    ]],
    check = AS .. "as root ada true",
    steps = {
      {
        setup = "rm /root/.ssh/authorized_keys2",
        script = block "",
        flags = { "--ssh", "openssh" },
        shows = "logs in as root by it",
        check = AS .. [[! as root ada true || exit 1
          test ! -e /home/pw/.ssh/authorized_keys]],
      },
      {
        script = block(
          [[files.put { dest = "/root/.ssh/authorized_keys", src = "login.pub", mode = "600" }]],
          "adopt = true"
        ),
        check = "test -s /root/.ssh/authorized_keys",
      },
      { script = block "", first = "skipped", shows = "logs in as root by it" },
      {
        setup = "mv /root/.ssh /root/kept; ln -s kept /root/.ssh",
        script = block([[files.link { path = "/root/.ssh", target = "kept" }]], "adopt = true"),
        first = "skipped",
        second = false,
      },
      { script = block "", first = "skipped", shows = "it leads to the keys of root" },
    },
  },
  {
    name = "leaves the authority of the login's certificate",
    data = [[ssh_key = "key"]],
    controller = [[for name in authority key; do ssh-keygen -qt ed25519 -N '' -f $name; done
      ssh-keygen -qs authority -I test -n root key.pub
      echo "cert-authority $(cat authority.pub)" >login.pub]],
    setup = KEYS,
    script = block(ROOT_KEYS),
    check = AS .. "as root ada true",
    steps = {
      { script = block "", shows = "logs in as root by it", check = AS .. "! as root ada true" },
    },
  },
  {
    name = "leaves every key if ssh does not name the login's",
    data = [[ssh_key = "key"]],
    controller = "ssh-keygen -qt ecdsa -m PEM -N '' -f key; mv key.pub login.pub",
    setup = KEYS,
    script = block(ROOT_KEYS),
    check = AS .. "as root ada true",
    steps = {
      {
        setup = "sed -i 1d /root/.ssh/authorized_keys",
        script = block "",
        flags = { "--ssh", "openssh" },
        first = "skipped",
        shows = "a key that this run cannot tell",
        check = AS .. "as root ada true",
      },
    },
  },
}
