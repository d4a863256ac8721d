-- `serves FILE KEY CA NAME...` starts a TLS server, and has curl shake hands with it under each name.
local FUNCTIONS = [[
cd /srv/tls
serves() {
  openssl s_server -accept @HOST@:8443 -www -cert "$1" -cert_chain "$1" -key "$2" >/tmp/server 2>&1 </dev/null &
  server=$! ca=$3 code=0
  shift 3
  until grep -q ACCEPT /tmp/server; do kill -0 $server || { cat /tmp/server; exit 1; }; sleep 0.05; done
  for name; do
    curl -fsSg -o /dev/null --noproxy '*' --cacert "$ca" --connect-to ::@HOST@:8443 "https://$name/" || code=1
  done
  kill $server
  wait $server || rm /tmp/server
  return $code
}
]]
local NEEDS = { "openssl", "curl", "python3" }
local NOTE = "cd /srv/tls; stat -c '%n %a %i' $(ls -A) >/tmp/before; sha256sum $(ls -A) >>/tmp/before"
local UNCHANGED = "cd /srv/tls; { stat -c '%n %a %i' $(ls -A); sha256sum $(ls -A); } | diff /tmp/before -"

local SELF_SIGNED = [[
files.directory { path = "/srv/tls" }
tls.key { path = "/srv/tls/site.key" }
tls.certificate { path = "/srv/tls/site.crt", key = "/srv/tls/site.key", days = 90, names = { NAMES } }]]
local NAMES = [["Example.org", "*.example.org", "192.0.2.10", "2001:DB8::1"]]
local SERVES = FUNCTIONS .. "serves site.crt site.key site.crt example.org www.example.org 192.0.2.10 '[2001:db8::1]'\n"
local RENEWS = { "no-change", "no-change", "will-change" }

local AUTHORITY = [[
tls.key { path = "/srv/tls/ca.key", type = "ed25519" }
tls.certificate { path = "/srv/tls/ca.crt", key = "/srv/tls/ca.key", authority = true, common_name = "Root + A/B", organization = "Café" }
tls.key { path = "/srv/tls/mid.key", type = "ecdsa", bits = 384 }
tls.certificate { path = "/srv/tls/mid.crt", key = "/srv/tls/mid.key", authority = true, common_name = "Middle",
  ca = "/srv/tls/ca.crt", ca_key = "/srv/tls/ca.key" }
tls.key { path = "/srv/tls/site.key", type = "rsa", bits = 2048, group = "ops" }
]]
local SIGNED = [[
tls.certificate { path = "/srv/tls/site.crt", key = "/srv/tls/site.key", names = "example.org",
  ca = "/srv/tls/mid.crt", ca_key = "/srv/tls/mid.key" }]]
local TRUSTED = FUNCTIONS
  .. [[
openssl verify -x509_strict -purpose sslserver -CAfile ca.crt -untrusted site.crt site.crt
serves site.crt site.key ca.crt example.org
]]

local NEW_AUTHORITY = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=Fleet "
  .. "-addext keyUsage=keyCertSign "
local FROM_CONTROLLER = [[
tls.key { path = "/srv/tls/site.key" }
files.put { src = "ca.crt", dest = "/srv/tls/ca.crt" }
tls.certificate { path = "/srv/tls/site.crt", key = "/srv/tls/site.key", names = "example.org",
  ca = CA, ca_key = secret.command { "cat", "ca.key" } }]]

local REQUEST = [[
tls.key { path = "/srv/tls/site.key" }
local request = tls.csr { path = "/srv/tls/site.csr", key = "/srv/tls/site.key",
  names = { "example.org", "other.example.org", "192.0.2.10" } }
]]
local ELSEWHERE = [[
local signed = tls.certificate { _on = host.name, path = "/srv/issued/site.crt", csr = request.pem, names = "example.org",
  ca = "/srv/tls/ca.crt", ca_key = "/srv/tls/ca.key" }
files.put { dest = "/srv/tls/site.crt", content = signed.pem }]]

local OWNED = 'owned("tls", function() %s end)'
local AUTHORITY_ONLY = [[
tls.key { path = "/srv/tls/site.key" }
tls.certificate { path = "/srv/tls/ca.crt", key = "/srv/tls/site.key", authority = true, common_name = "Root" }
]]
local OTHERS = [[
tls.csr { path = "/srv/tls/site.csr", key = "/srv/tls/site.key", names = "a.example" }
tls.certificate { path = "/srv/tls/other.crt", key = "/srv/tls/site.key", names = "a.example" }]]

---@param script string
---@param message string
---@param code integer?
---@param setup string?
---@return table
local function refused(script, message, code, setup)
  return { setup = (setup or "") .. "\n" .. NOTE, script = script, fails = message, code = code, check = UNCHANGED }
end

---@param arguments string
---@return string
local function site(arguments)
  return ([[tls.certificate { path = "/srv/tls/site.crt", key = "/srv/tls/site.key", %s }]]):format(arguments)
end

return {
  {
    name = "a self-signed certificate follows its names and key and is renewed",
    needs = NEEDS,
    script = SELF_SIGNED:gsub("NAMES", NAMES),
    plan = "will-change",
    hides = { "PRIVATE KEY", "not as planned" },
    check = SERVES .. [[
      test "$(stat -c %a site.key site.crt | xargs) $(ls -A | wc -l)" = "600 644 2"
      openssl x509 -in site.crt -noout -checkend $((89 * 86400))
      ! openssl x509 -in site.crt -noout -checkend $((91 * 86400)) || exit 1
      ! serves site.crt site.key site.crt example.net || exit 1]],
    steps = {
      {
        setup = "cd /srv/tls; chmod 644 site.key; sha256sum site.* >/tmp/sums",
        plan = { "no-change", "will-change", "no-change" },
        check = [[cd /srv/tls; sha256sum -c /tmp/sums; test "$(stat -c %a site.key)" = 600]],
      },
      { setup = "rm /srv/tls/site.key", plan = { "no-change", "will-change", "will-change" }, check = SERVES },
      {
        -- One bit of the signature is turned.
        setup = [[cd /srv/tls; openssl x509 -in site.crt -outform der |
          python3 -c 'import sys; d = bytearray(sys.stdin.buffer.read()); d[-1] ^= 1; sys.stdout.buffer.write(d)' |
          openssl x509 -inform der >/tmp/bad; cat /tmp/bad >site.crt]],
        plan = RENEWS,
        shows = "not signed by its own key",
        check = "cd /srv/tls; openssl verify -check_ss_sig -CAfile site.crt site.crt",
      },
      {
        setup = "cd /srv/tls; openssl req -x509 -key site.key -subj /CN=other -out site.crt",
        plan = RENEWS,
        check = SERVES,
      },
      { setup = "truncate -s 300 /srv/tls/site.crt", plan = RENEWS, shows = "damaged", check = SERVES },
      {
        script = SELF_SIGNED:gsub("NAMES", [["example.net"]]),
        plan = RENEWS,
        check = FUNCTIONS .. [[
          serves site.crt site.key site.crt example.net
          ! serves site.crt site.key site.crt example.org || exit 1]],
      },
      {
        setup = [[cd /srv/tls; openssl req -x509 -key site.key -subj /CN=old -days 20 -out site.crt \
            -addext subjectAltName=DNS:b.example,DNS:a.example -addext basicConstraints=CA:FALSE
          date -ud "$(openssl x509 -in site.crt -noout -enddate -dateopt iso_8601 | tr -d 'a-zA-Z=')" +%s >/tmp/expires
          { printf '\357\273\277'; sed 's/$/\r/' site.crt; } >/tmp/saved; cp /tmp/saved site.crt]],
        script = site [[names = { "a.example", "b.example" }, renew_within = 19]]
          .. [[
          local found, expires = host:get(facts.tls.certificate "/srv/tls/site.crt", facts.files.content "/tmp/expires")
          assert(found.expires == tonumber(expires) and table.concat(found.names, " ") == "b.example a.example")]],
        first = "skipped",
      },
      {
        script = site [[names = { "a.example", "b.example" }, renew_within = 21]],
        shows = "it expires on",
        check = "openssl x509 -in /srv/tls/site.crt -noout -checkend $((364 * 86400))",
      },
      refused(site [[names = "https://example.org"]], "neither a host name nor an IP address", 2),
      refused(site [[names = "a.example", days = 30, renew_within = 30]], "must be less than", 2),
      refused([[tls.key { path = "/srv/tls/site.key", mode = "644" }]], "open a private key to all", 2),
      refused([[tls.key { path = "/srv/tls/site.key", type = "rsa" }]], "is ecdsa of 256 bits, not rsa"),
      refused([[tls.key { path = "/srv/tls/site.crt" }]], "is damaged, or is no private key"),
      refused(site [[names = "c.example"]], "holds a private key", 1, "cd /srv/tls; cat site.key >>site.crt"),
      {
        setup = "cp /srv/tls/site.key /tmp/old",
        script = [[tls.key { path = "/srv/tls/site.key", type = "ed25519", force = true, user = "ops" }]],
        check = [[cd /srv/tls; cmp site.key.backup-* /tmp/old; test "$(stat -c %U%a site.key)" = ops600
          openssl pkey -in site.key -noout -text | grep -q ED25519]],
      },
    },
    remove = [[
      tls.certificate { path = "/srv/tls/site.crt", present = false }
      tls.key { path = "/srv/tls/site.key", present = false }]],
    check_removed = "test ! -e /srv/tls/site.key; test ! -e /srv/tls/site.crt",
  },
  {
    name = "an authority on the host signs through an intermediate",
    slow_on = "debian13",
    needs = NEEDS,
    hosts = { "debian", "debian13" },
    data = [[ssh_user = "ops", _sudo = true]],
    script = AUTHORITY .. SIGNED,
    plan = "will-change",
    hides = "not as planned",
    check = TRUSTED
      .. [[
      test "$(grep -c BEGIN site.crt) $(stat -c %G%a site.key)" = "2 ops640"
      test "$(openssl x509 -in ca.crt -noout -subject -nameopt utf8,sep_comma_plus)" = "subject=O=Café,CN=Root + A/B"]],
    steps = {
      { setup = "cd /srv/tls; openssl x509 -in site.crt >/tmp/alone; cp /tmp/alone site.crt", check = TRUSTED },
      { setup = "cd /srv/tls; rm mid.key mid.crt", check = TRUSTED },
      {
        setup = "cd /srv/tls; sha256sum mid.crt site.crt >/tmp/sums",
        script = AUTHORITY:gsub("organization =", "days = 4000, %0") .. SIGNED,
        shows = "it was made for 3650 days",
        check = TRUSTED .. "sha256sum -c /tmp/sums",
      },
      refused(AUTHORITY:gsub("authority = true, ", 'names = "example.org", ', 1), "is the authority O=Café"),
      refused(SIGNED, "is not the key of the certificate", 1, "cd /srv/tls; cp ca.key mid.key"),
      refused(AUTHORITY:gsub(', type = "ecdsa", bits = 384', ""), "does not match the certificate /srv/tls/mid.crt"),
      refused(
        site [[names = "example.org"]],
        "which another authority (CN=Middle) has signed",
        1,
        "cd /srv/tls; cp ca.key site.key"
      ),
    },
  },
  {
    name = "an authority on the controller signs and keeps its key",
    needs = NEEDS,
    controller = NEW_AUTHORITY .. "-keyout ca.key -out ca.crt",
    script = FROM_CONTROLLER:gsub("CA", [["/srv/tls/ca.crt"]]),
    plan = "will-change",
    hides = { "PRIVATE KEY", "not as planned" },
    check = TRUSTED .. [[test "$(grep -rls 'PRIVATE KEY' /srv /tmp /var/tmp /var/lib/deploy)" = /srv/tls/site.key]],
    steps = {
      {
        controller = NEW_AUTHORITY .. "-keyout ca.key -out ca.crt",
        script = FROM_CONTROLLER:gsub("CA", [[controller.file "ca.crt"]]),
        plan = { "no-change", "will-change", "will-change" },
        shows = "not signed by `ca`",
        check = TRUSTED,
      },
      {
        controller = NEW_AUTHORITY .. "-keyout ca.key -out other.crt",
        fails = "is not the key of the certificate",
        code = 2,
      },
    },
  },
  {
    name = "a request is signed where the authority is, with the names that the script gives there",
    needs = NEEDS,
    setup = "mkdir /srv/tls; cd /srv/tls; "
      .. NEW_AUTHORITY
      .. "-addext 'nameConstraints=permitted;DNS:example.org' -keyout ca.key -out ca.crt",
    script = REQUEST,
    plan = "will-change",
    hides = "not as planned",
    check = [[cd /srv/tls; openssl req -in site.csr -noout -verify -text >/tmp/text
      grep -q 'DNS:example.org, DNS:other.example.org, IP Address:192.0.2.10$' /tmp/text
      test "$(openssl req -in site.csr -noout -pubkey)" = "$(openssl pkey -in site.key -pubout)"]],
    steps = {
      {
        script = REQUEST .. ELSEWHERE,
        departs = true,
        check = TRUSTED .. "! serves site.crt site.key ca.crt other.example.org",
      },
      { setup = "rm /srv/tls/site.key", departs = true, check = TRUSTED },
      { setup = "sed -i 3d /srv/tls/site.csr", script = REQUEST, shows = "damaged" },
      refused(
        site [[names = "example.net", ca = "/srv/tls/ca.crt", ca_key = "/srv/tls/ca.key"]],
        "permitted subtree violation"
      ),
    },
  },
  {
    name = "a block removes its certificates and requests, and no key or authority",
    needs = NEEDS,
    script = OWNED:format(AUTHORITY_ONLY .. site [[names = "a.example"]] .. OTHERS),
    check = "test $(ls /srv/tls | wc -l) = 5",
    steps = {
      {
        setup = "echo '# mine' >>/srv/tls/other.crt",
        script = OWNED:format(AUTHORITY_ONLY .. site [[names = "b.example"]]),
        shows = "it has been changed since",
        check = [[test "$(ls /srv/tls | xargs)" = "ca.crt other.crt site.crt site.key"]],
      },
      {
        script = OWNED:format "",
        second = false,
        shows = "the private key /srv/tls/site.key",
        check = [[test "$(ls /srv/tls | xargs)" = "ca.crt other.crt site.key"]],
      },
    },
  },
  {
    name = "a guard takes back a new key and its certificate",
    needs = NEEDS,
    setup = "mkdir /srv/tls",
    script = [[guarded({}, function()
      tls.key { path = "/srv/tls/site.key" }
      ]] .. site [[names = "example.org"]] .. [[
      files.put { dest = "/srv/tls/conf", content = "x", validate = "false %s" }
    end)]],
    fails = "the host restored the block's files",
    check = [[test -z "$(ls -A /srv/tls)"]],
  },
  {
    name = "Diffie-Hellman parameters follow their size, and never replace a key or a certificate",
    needs = NEEDS,
    script = [[tls.dhparam { path = "/srv/tls/dh.pem", bits = 512, mode = "640" }]],
    check = [[openssl dhparam -in /srv/tls/dh.pem -check -text | grep '(512 bit)'
      test "$(stat -c %a /srv/tls/dh.pem)" = 640]],
    steps = {
      {
        script = [[tls.dhparam { path = "/srv/tls/dh.pem", bits = 520 }]],
        check = [[openssl dhparam -in /srv/tls/dh.pem -check -text | grep '(520 bit)'
          test "$(stat -c %a /srv/tls/dh.pem)" = 640]],
      },
      {
        setup = "cd /srv/tls; " .. NEW_AUTHORITY .. "-keyout ca.key -out ca.crt; " .. NOTE,
        script = [[tls.dhparam { path = "/srv/tls/ca.key", bits = 512 }]],
        fails = "holds a private key",
        check = UNCHANGED,
      },
      {
        script = [[tls.dhparam { path = "/srv/tls/ca.crt", bits = 512 }]],
        fails = "holds a certificate",
        check = UNCHANGED,
      },
      { script = [[tls.dhparam { path = "/srv/tls/dh.pem", bits = 20 }]], fails = "is from 512", code = 2 },
      { script = [[tls.dhparam { path = "/srv/tls/dh.pem", present = false }]], check = "test ! -e /srv/tls/dh.pem" },
    },
  },
  {
    name = "a host without openssl is told so, and its certificates can be read",
    hosts = "busybox",
    controller = NEW_AUTHORITY .. "-addext subjectAltName=IP:::1 -keyout ca.key -out ca.crt; cat ca.key ca.crt >both",
    script = [[files.put { src = "both", dest = "/srv/both", mode = "600" }]],
    check = "! command -v openssl",
    steps = {
      {
        script = [[local found = host:get(facts.tls.certificate "/srv/both")
          assert(found.names[1] == "::1" and found.holds_key and found.days_left >= 29 and found.subject == "CN=Fleet")
          assert(host:get(facts.tls.certificate "/srv/absent") == false)
          tls.key { path = "/srv/tls/site.key" }]],
        fails = "openssl is not installed",
        check = "test ! -e /srv/tls",
      },
    },
  },
}
