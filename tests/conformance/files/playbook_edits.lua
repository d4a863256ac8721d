local HTPASSWD = [[
- community.general.htpasswd: { path: /srv/users, name: new, password: "a pässword of more than 16 bytes", mode: "0640" }
- htpasswd: { path: /srv/users, name: same, password: right-one }
- htpasswd: { path: /srv/users, name: other, password: right-one, hash_scheme: ldap_sha1 }
- htpasswd: { path: /srv/users, name: gone, state: absent }
]]

return {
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
