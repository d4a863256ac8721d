-- Debian has the shadow tools and an sshd with PAM. Alpine has BusyBox and an sshd without.
local BOTH = { "debian", "alpine" }

local KEY = [[ssh-keygen -qt ed25519 -N '' -f /run/key
printf '#!/bin/sh\ncat /run/password\n' >/root/ask
chmod +x /root/ask
printf '%s\n' '-pä ss$1' >/run/password
]]
local ADA =
  [[server.user { user = "ada", shell = "/bin/sh", public_keys = host:get(facts.files.content "/run/key.pub"), %s }]]
local PASSWORD = [[password = hash.crypt(secret.env "PASSWORD", "example.org ada"), ]]

-- Logs in to the host's own sshd in each way, and compares the ways that work.
local function lets_in(ways)
  return ([[export SSH_ASKPASS=/root/ask SSH_ASKPASS_REQUIRE=force
for way in password publickey; do
  ssh -F none -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o NumberOfPasswordPrompts=1 \
    -o PreferredAuthentications=$way -i /run/key ada@@HOST@ echo $way </dev/null || true
done >/run/ways
test "$(xargs </run/ways)" = "%s"
]]):format(ways)
end

-- Alpine has neither program, so there the field itself is read.
local function expires(date, status)
  return ([[if command -v chage; then
  test "$(chage -il ada | sed -n 's/^Account expires.*: //p')" = %s
  test "$(passwd -S ada | cut -d ' ' -f 2)" = %s
else
  day=$(awk -F: '$1 == "ada" { print $8 }' /etc/shadow)
  test "$([ "$day" ] && date -ud "@$((day * 86400))" +%%F || echo never)" = %s
fi
]]):format(date, status, date)
end

local function refused(arguments, why, code)
  return { script = ("server.user { %s }"):format(arguments), plan = false, fails = why, code = code }
end

local function gone(arguments)
  return ("server.user { present = false, remove_home = true, %s }\n"):format(arguments)
end

return {
  {
    name = "a lock and an expiry stop the password and the keys",
    hosts = BOTH,
    slow_on = "alpine",
    env = { PASSWORD = "-pä ss$1", TZ = "Pacific/Kiritimati" },
    setup = KEY .. [[ln -sf /usr/share/zoneinfo/Pacific/Kiritimati /etc/localtime
      [ ! -e /etc/pam.d/sshd ] || sed -i 's/pam_unix.so/& nodelay/' /etc/pam.d/common-auth]],
    script = ADA:format(PASSWORD .. 'expires = "2096-02-29"'),
    hides = "$6$",
    check = lets_in("password publickey") .. expires("2096-02-29", "P"),
    steps = {
      {
        script = [[server.user { user = "ada", locked = true }]] .. ADA:format(PASSWORD),
        plan = { "will-change", "no-change" },
        check = lets_in("") .. expires("1970-01-02", "L"),
      },
      refused('user = "ada", expires = false', "would let its keys in again"),
      {
        setup = [[sed -i 's/^ada:!/&!/' /etc/shadow]],
        script = ADA:format("locked = false"),
        check = lets_in("password publickey") .. expires("2096-02-29", "P"),
      },
      { script = ADA:format('expires = "2020-01-01"'), check = lets_in("") .. expires("2020-01-01", "P") },
      { script = ADA:format("expires = false"), check = expires("never", "P") },
      -- A password that was locked by hand is not yet a locked account.
      { setup = "passwd -l ada", script = ADA:format(PASSWORD .. "locked = true"), check = expires("1970-01-02", "L") },
      {
        setup = [[sed -i 's/^ada:[^:]*/ada:!/' /etc/shadow]],
        script = ADA:format("locked = false"),
        check = lets_in("publickey") .. "grep -F 'ada:*:' /etc/shadow",
      },
      {
        script = [[server.user { user = "bob", locked = true } server.user { user = "bob", locked = true }]],
        plan = { "will-change", "no-change" },
        check = [[grep -x 'bob:!\*:.*:1:' /etc/shadow]],
      },
    },
  },
  {
    name = "refuses a bad date and locking the login out",
    data = [[ssh_user = "ops", _sudo = true]],
    script = [[server.user { user = "ops", locked = true }]],
    plan = false,
    fails = "could not log in again",
    steps = {
      refused('user = "ops", expires = "2020-01-01"', "could not log in again"),
      refused('user = "ops", present = false, remove_home = true', "this run logs in as ops"),
      refused('user = "root", locked = true', "root cannot be locked", 2),
      refused('user = "pw", expires = "2030-02-30"', "`expires` is a date", 2),
      refused('user = "pw", expires = true', "`expires` is a date", 2),
      refused('user = "pw", remove_home = true', "goes with `present = false`", 2),
    },
  },
  {
    name = "removes a home that is the user's alone",
    hosts = { "debian", "busybox" },
    setup = [[mkdir /srv/kept /home/former /srv/shared /srv/shared/inner /home/taken; touch /srv/kept/file
      ln -s /srv/kept /home/pw/link; chown 4000 /home/former; chown 4001 /srv/shared; chown ops /home/taken
      printf '%s\n' outer:x:4001:100::/srv/shared:/bin/sh inner:x:4002:100::/srv/shared/inner:/bin/sh \
        svc:x:4003:100::/usr:/bin/false >>/etc/passwd]],
    script = gone('user = "pw"') .. gone('user = "former"') .. gone('user = "taken"') .. gone('user = "svc"'),
    plan = { "will-change", "will-change", "no-change", "will-change" },
    check = [[test "$(ls /home | xargs)" = "ops taken"
      test -e /srv/kept/file
      ! grep -E '^(pw|svc):' /etc/passwd]],
    steps = {
      refused('user = "outer", present = false, remove_home = true', "holds the home of inner"),
      refused('user = "inner", present = false, remove_home = true', "belongs to root"),
      {
        setup = "chown 4002 /srv/shared/inner; mkdir /srv/shared/inner/disk; mount -t tmpfs none /srv/shared/inner/disk",
        script = gone('user = "inner"'),
        plan = false,
        fails = "mounted at /srv/shared/inner/disk",
        check = "id inner",
      },
      {
        setup = "umount /srv/shared/inner/disk; mkdir /home/inner; chown 4002 /home/inner",
        plan = false,
        fails = "say which is meant",
      },
      {
        script = gone('user = "inner", home = "/srv/shared/inner/"'),
        check = "test -d /home/inner\ntest ! -e /srv/shared/inner",
      },
    },
  },
}
