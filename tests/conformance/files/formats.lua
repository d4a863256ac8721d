local function python(text)
  return ("python3 -W ignore - <<'END'\nimport crypt, json, yaml\n%s\nEND\n"):format(text)
end

local function refused(script, why, hides)
  return { script = script, plan = false, fails = why, code = 2, hides = hides }
end

local AWKWARD =
  [==[{"words": ["no", "y", "~", "", "0644", "1.10", "1e3", "22:22", "2001-01-01", "=", "- a", "a: b", " #"],
  "lines": ["a\nb\n", " a\n\n", "a\r\n", "\u0085\u2028\u007f", "é"], "<<": {}, "80": [], "on": [null, true, 7, 1.5]}]==]
local WRITTEN =
  "\u{FEFF}base: &base {a: 1, b: yes}\r\nsite:\r\n  <<: *base\r\n  a: 2.5\r\n  d: |\r\n    x\r\n    y\r\n  c: [~, '7']"

return {
  {
    name = "PyYAML and yaml read the same, and a secret stays one",
    layers = "yaml",
    env = { DOCUMENT = "db:\n  password: 'it''s: a \"pass\"'\n", BROKEN = "a: 1\nhunter2: 1\nhunter2: 2\n" },
    files = { ["awkward.json"] = AWKWARD, ["written.yml"] = WRITTEN },
    script = [[
      local awkward, written = controller.file("awkward.json"):text(), controller.file("written.yml"):text()
      files.put { dest = "/srv/awkward.json", content = awkward }
      files.put { dest = "/srv/awkward.yml", content = yaml.encode(json.decode(awkward), { indent = 4 }) }
      files.put { dest = "/srv/written.yml", content = written }
      files.put { dest = "/srv/written.json", content = json.encode(yaml.decode(written)) }
      local password = yaml.decode(secret.env "DOCUMENT").db.password
      assert(secret.is(password))
      print(yaml.encode { revealed = secret.reveal(password) })
      files.put { dest = "/srv/secret.yml", user = "root", content = yaml.encode { password = password } }]],
    hides = "s: a",
    check = python [[
for name in "awkward", "written":
    assert yaml.safe_load(open(f"/srv/{name}.yml", "rb")) == json.load(open(f"/srv/{name}.json", "rb")), name
assert yaml.safe_load(open("/srv/secret.yml")) == {"password": "it's: a \"pass\""}]]
      .. [[test "$(stat -c %a /srv/secret.yml)" = 600]],
    steps = {
      refused([[yaml.decode "a: 1\n---\nb: 2"]], "line 3 of this text: a second YAML document"),
      refused([[yaml.decode(secret.env "BROKEN")]], "line 3 of this text: details hidden", "hunter2"),
    },
  },
  {
    name = "libc and OpenSSL agree with hash.crypt",
    layers = "yaml",
    env = { PASSWORD = "-pä ss$1" },
    script = [[local password = secret.env "PASSWORD"
      assert(hash.crypt("a", "example.org deploy ada") ~= hash.crypt("a", "example.org deploy bob"))
      local hashed = hash.crypt(password, "Salt./9")
      print(secret.reveal(hashed))
      files.put { dest = "/srv/short", user = "root", content = hashed }
      files.put { dest = "/srv/long", user = "root", content = hash.crypt(password, "a $alt: of any kind", { rounds = 1234 }) }]],
    hides = "$6$",
    check = [[test "$(cat /srv/short)" = "$(echo '-pä ss$1' | openssl passwd -6 -salt Salt./9 -stdin)"
    ]] .. python [[
made = open("/srv/long").read()
assert made.startswith("$6$rounds=1234$") and crypt.crypt("-pä ss$1", made) == made]],
    steps = {
      refused([[hash.crypt "a"]], "needs a salt"),
      refused([[hash.crypt("a\n", "salt")]], "nobody could type it"),
      refused([[hash.crypt("", "salt")]], "is empty"),
      refused([[hash.crypt("a", "salt", { rounds = 999 })]], "from 1000 to"),
    },
  },
  {
    name = "a template from a string sees what a file does",
    env = { TOKEN = "t0ken-of-the-app" },
    files = {
      ["roles/site/part.j2"] = "part {{ port }}\n",
      ["roles/site/init.lua"] = [[return role { args = { port = { "integer" } }, run = function()
        files.template { dest = "/srv/role", content = "{% include 'part.j2' %}" }
      end }]],
    },
    script = [[require "roles.site" { port = 80 }
      files.template { dest = "/srv/a", content = "{% if true %}\n{{ n + 1 }}{% endif %}", data = { n = 1 }, trim_blocks = true }
      files.template { dest = "/srv/b", user = "root", content = "{{ token }}", data = { token = secret.env "TOKEN" } }
      files.line { path = "/srv/c", line = render_string "{{ host.get(facts.server.user('ops')).home }}" }]],
    hides = "t0ken",
    check = [[test "$(cat /srv/role /srv/c /srv/a /srv/b | xargs)" = "part 80 /home/ops 2t0ken-of-the-app"
      test "$(stat -c %a /srv/b)" = 600]],
    steps = {
      refused(
        [[render_string("\n{{ prot }}", { port = 1 })]],
        "(template text):2: `prot` is not defined; did you mean"
      ),
      refused([[render_string(secret.env "TOKEN")]], "pass the secret in `data`", "t0ken"),
      refused([[files.template { dest = "/srv/a", content = "a", src = "roles/site/part.j2" }]], "either `src` or"),
    },
  },
}
