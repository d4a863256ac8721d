local SORT = [[local function sorted(text, extra)
  local words = { extra }
  for word in (text or ""):gmatch("%S+") do
    words[#words + 1] = word ~= extra and word or nil
  end
  table.sort(words)
  return table.concat(words, "\n") .. "\n"
end
]]

local HTPASSWD = [[
- community.general.htpasswd: { path: /srv/users, name: new, password: "a pässword of more than 16 bytes", mode: "0640" }
- htpasswd: { path: /srv/users, name: same, password: right-one }
- htpasswd: { path: /srv/users, name: other, password: right-one, hash_scheme: ldap_sha1 }
- htpasswd: { path: /srv/users, name: gone, state: absent }
]]

return {
  {
    name = "keeps a file as a function makes it",
    script = SORT .. [[files.edit { path = "/srv/a/list", edit = sorted, with = "m", user = "ops", mode = "640" }]],
    check = [[test "$(cat /srv/a/list) $(stat -c '%U %a' /srv/a/list /srv/a | xargs)" = "m ops 640 root 755"]],
    steps = {
      { setup = "echo z a >>/srv/a/list", check = [[test "$(xargs </srv/a/list)" = "a m z"]] },
      {
        script = [[files.edit { path = "/srv/a/list", mode = "600", edit = function() end }]],
        first = "skipped",
        check = [[test "$(stat -c %a /srv/a/list)" = 640]],
      },
      {
        script = [[files.edit { path = "/srv/a/list", edit = function(text) return text .. "x\n" end }]],
        fails = "would change on every run",
        check = "! grep -q x /srv/a/list",
      },
      {
        script = [[files.edit { path = "/srv/a/list", may_repeat = true, edit = function(old) return old .. "x\n" end }]],
        second = false,
        check = [[test "$(xargs </srv/a/list)" = "a m z x"]],
      },
      { script = [[files.edit { path = "/srv/a/list", edit = function() return {} end }]], fails = "not a table" },
      { script = [[files.edit { path = "/srv/b", create = false, edit = tostring }]], fails = "/srv/b does not exist" },
    },
    remove = [[files.edit { path = "/srv/a/list", edit = function() return false end }]],
    check_removed = "test ! -e /srv/a/list",
  },
  {
    name = "keeps a crontab as a function makes it",
    setup = [[printf '1 * * * * /opt/old/a\n2 * * * * b --token=private\n' | crontab -u ops -]],
    script = [[crontab.edit { user = "ops", edit = function(text) return (text:gsub("/old/", "/new/")) end }]],
    hides = "private",
    check = [[test "$(crontab -u ops -l | cut -d' ' -f6 | xargs)" = "/opt/new/a b"]],
    steps = {
      {
        script = [[crontab.edit { user = "ops", edit = function() return "no job\n" end }]],
        fails = "bad minute",
        check = "crontab -u ops -l | grep -q /opt/new/a",
      },
    },
  },
  {
    name = "a role edits a file that a package is still to bring",
    apt = { { name = "demo", version = "1.0", files = { ["/etc/demo.conf"] = "#port 1\n" } } },
    setup = "apt-get update",
    files = {
      ["roles/demo/tasks/main.yml"] = [[
- lineinfile: { path: /etc/demo.conf, regexp: port, line: port 2 }
  register: port
- replace: { path: /etc/demo.conf, regexp: ^other, replace: "{{ port.msg }}" }
- blockinfile: { path: /etc/demo.conf, block: "token {{ token }}" }
]],
    },
    env = { TOKEN = "very-private" },
    script = [[apt.packages { packages = "demo" }
ansible.role { role = "demo", vars = { token = secret.env "TOKEN" } }]],
    hides = "very-private",
    check = [[test "$(grep -v '^# ' /etc/demo.conf | xargs) $(stat -c %a /etc/demo.conf)" = "port 2 token very-private 644"]],
  },
  {
    name = "a role keeps passwords that OpenSSL accepts",
    setup = [[echo "same:$(openssl passwd -apr1 -salt fixed right-one)" >/srv/users
echo "other:$(openssl passwd -1 wrong-one)" >>/srv/users
echo gone:x >>/srv/users]],
    files = { ["roles/users/tasks/main.yml"] = HTPASSWD },
    script = [[ansible.role { role = "users" }]],
    first = { "executed-changed", "skipped", "executed-changed", "executed-changed" },
    check = [[salt=$(grep ^new: /srv/users | cut -d'$' -f3)
grep -qxF "new:$(openssl passwd -apr1 -salt "$salt" 'a pässword of more than 16 bytes')" /srv/users
grep -qxF "other:{SHA}$(printf right-one | openssl sha1 -binary | base64)" /srv/users
! grep -q gone /srv/users]],
  },
}
