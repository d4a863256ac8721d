local LOGIN = [[su app -c 'ssh -F /dev/null -o BatchMode=yes -o StrictHostKeyChecking=yes -o UpdateHostKeys=no \
  -i ~/.ssh/id ops@@HOST@ id -un']]
local ACCESS = [[
server.user { user = "app", shell = "/bin/sh", create_home = true }
local pair = ssh.keypair { path = "/home/app/.ssh/id", user = "app", comment = "it's app" }
ssh.known_host { host = "@HOST@", user = "app", hashed = true,
  public_keys = host:get(facts.ssh.key "/etc/ssh/ssh_host_ed25519_key").public_key }
]]
local AUTHORIZE = [[server.user_authorized_keys { user = "ops", public_keys = pair.public_key }]]
local LOGS_IN = ([[test "$(%s)" = ops]]):format(LOGIN)

local ONE = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIDkYp1zrM0VxIYzNqs6BpXCWVPSlM2RBxdfXsMbhLJq9"
local TWO = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIDkYp1zrM0VxIYzNqs6BpXCWVPSlM2RBxdfXsMbhLJq8"
local FIND = [[
cd /etc/ssh
keys() { ssh-keygen -F "$1" -f ssh_known_hosts | sed '/^#/d; s/^\(@[^ ]* \)*[^ ]* /\1/; s/ AAAA.*\(.\)$/:\1/' | sort | xargs; }
]]

---@param text string
---@return string
local function with_keys(text)
  return (text:gsub("%u%u%u", { ONE = ONE, TWO = TWO }))
end

return {
  needs = { "ssh", "ssh-keygen" },
  {
    name = "a key pair and a known host let a new user log in",
    script = ACCESS,
    plan = "will-change",
    hides = { "PRIVATE KEY", "not as planned" },
    check = [[cd /home/app/.ssh
      test "$(stat -c %U:%G:%a . id id.pub | xargs) $(ls -A | wc -l)" = "app:app:700 app:app:600 app:app:644 3"
      test "$(ssh-keygen -y -f id)" = "$(cat id.pub)"
      grep -q "^ssh-ed25519 .* it's app$" id.pub
      ssh-keygen -F @HOST@ -f known_hosts | grep -q '^|1|']],
    steps = {
      { script = ACCESS .. AUTHORIZE, check = LOGS_IN },
      {
        setup = with_keys "cd /home/app/.ssh; sha256sum id >/tmp/sum; chmod 644 id; echo ONE >id.pub; echo @HOST@ ONE >known_hosts",
        departs = true,
        first = { "skipped", "executed-changed", "executed-changed", "skipped" },
        check = "cd /home/app/.ssh; sha256sum -c /tmp/sum; test $(wc -l <known_hosts) = 1\n" .. LOGS_IN,
      },
      {
        setup = "echo mine >/etc/roots; su app -c 'ln -sf /etc/roots ~/.ssh/known_hosts'",
        script = ACCESS,
        fails = "link",
        check = [[test "$(cat /etc/roots) $(stat -c %U /etc/roots)" = "mine root"]],
      },
      {
        script = [[ssh.keypair { path = "/home/app/.ssh/id", type = "ecdsa" }]],
        fails = "is ed25519, not ecdsa",
        check = "cd /home/app/.ssh; sha256sum -c /tmp/sum",
      },
      {
        script = [[ssh.keypair { path = "/home/app/.ssh/id", type = "ecdsa", bits = 384, force = true }]],
        check = [[cd /home/app/.ssh; test "$(cat id.backup-* | sha256sum | cut -c-64)" = "$(cut -c-64 /tmp/sum)"
          test "$(ssh-keygen -y -f id | xargs) $(stat -c %U%a id)" = "$(cat id.pub) app600"
          grep -q nistp384 id.pub]],
      },
      {
        setup = "ssh-keygen -q -p -a 1 -N passphrase -f /home/app/.ssh/id",
        script = [[ssh.keypair { path = "/home/app/.ssh/id" }]],
        fails = "has a passphrase",
      },
    },
    remove = [[ssh.keypair { path = "/home/app/.ssh/id", present = false }]],
    check_removed = "test ! -e /home/app/.ssh/id; test ! -e /home/app/.ssh/id.pub",
  },
  {
    name = "known hosts keep other names and types and patterns",
    setup = with_keys [[cd /etc/ssh; ssh-keygen -q -t ecdsa -N '' -f /tmp/ec
      printf '%s\n' 'old.example ONE' "old.example $(cut -d' ' -f-2 /tmp/ec.pub)" >ssh_known_hosts
      ssh-keygen -q -H -f ssh_known_hosts
      printf '%s\n' '# mine' 'not an entry' '*.lan ONE' 'Git.example,other.example ONE' >>ssh_known_hosts
      printf '@revoked *.bad TWO' >>ssh_known_hosts]],
    script = with_keys [[
      ssh.known_host { host = "git.example", public_keys = "TWO a comment" }
      ssh.known_host { host = "git.example", port = 2222, public_keys = "[git.example]:2222 ONE\r\n", hashed = true }
      ssh.known_host { host = "old.example", public_keys = "TWO" }
      ssh.known_host { host = "2001:DB8:0::1", public_keys = { "ONE", "TWO" } }
      ssh.known_host { host = "*.fleet", marker = "cert-authority", public_keys = "ONE" }
      ssh.known_host { host = "*.fleet", marker = "cert-authority", public_keys = "TWO" }
      ssh.known_host { host = "a.lan", present = false }]],
    check = FIND
      .. [[
      test "$(keys git.example) $(keys other.example) $(keys '[git.example]:2222')" = "ssh-ed25519:8 ssh-ed25519:9 ssh-ed25519:9"
      test "$(keys old.example) $(keys a.lan)" = "ecdsa-sha2-nistp256:= ssh-ed25519:8 ssh-ed25519:9"
      test "$(keys 2001:db8::1)" = "ssh-ed25519:8 ssh-ed25519:9"
      test "$(keys web.fleet)" = "@cert-authority ssh-ed25519:8 @cert-authority ssh-ed25519:9"
      test "$(keys x.bad) $(grep -c -e '^# mine$' -e '^not an entry$' ssh_known_hosts)" = "@revoked ssh-ed25519:8 2"
      ! grep -q 2222 ssh_known_hosts]],
    steps = {
      {
        script = with_keys [[ssh.known_host { host = "old.example", public_keys = "TWO", delete_keys = true, hashed = true }]],
        check = FIND .. [[test "$(keys old.example)" = ssh-ed25519:8; ! grep -q old.example ssh_known_hosts]],
      },
      { script = with_keys [[ssh.known_host { host = "x.bad", public_keys = "TWO" }]], fails = "revokes this" },
      { script = with_keys [[ssh.known_host { host = "a b", public_keys = "TWO" }]], fails = "is one name", code = 2 },
      { script = [[ssh.known_host { host = "a", public_keys = "ssh-ed25519 AAAA" }]], fails = "no whole", code = 2 },
    },
    remove = with_keys [[
      ssh.known_host { host = "git.example", port = 2222, present = false }
      ssh.known_host { host = "2001:db8::1", public_keys = "ONE", present = false }]],
    check_removed = FIND
      .. [[test "$(keys '[git.example]:2222')|$(keys git.example)|$(keys 2001:db8::1)" = "|ssh-ed25519:8|ssh-ed25519:8"]],
  },
  {
    name = "a block removes the known hosts that it added, and no key pair",
    setup = with_keys "echo 'old.example ONE' >/etc/ssh/ssh_known_hosts",
    script = with_keys [[owned("ssh", function()
      ssh.keypair { path = "/srv/id" }
      ssh.known_host { host = "old.example", public_keys = "TWO" }
      ssh.known_host { host = "a.example", public_keys = "ONE", hashed = true }
      ssh.known_host { host = "b.example", public_keys = "ONE" }
      ssh.known_host { host = "b.example", public_keys = "ONE", user = "pw" }
    end)]],
    check = "ssh-keygen -F b.example -f ~pw/.ssh/known_hosts",
    steps = {
      {
        script = with_keys [[owned("ssh", function() ssh.known_host { host = "b.example", public_keys = "TWO" } end)]],
        shows = "the private key /srv/id",
        check = FIND .. [[
          test "$(keys old.example)|$(keys a.example)|$(keys b.example)" = "ssh-ed25519:8||ssh-ed25519:8"
          test ! -e ~pw/.ssh/known_hosts]],
      },
      {
        script = [[owned("ssh", function() end)]],
        second = false,
        check = with_keys [[test "$(cat /etc/ssh/ssh_known_hosts)" = "old.example TWO"; test -s /srv/id; test -s /srv/id.pub]],
      },
    },
  },
}
