-- The host itself stands in for Launchpad and the keyserver, under their names. `sign NAME` gives the PPA a new key.
local LAUNCHPAD = [=[
names='api.launchpad.net ppa.launchpadcontent.net keyserver.ubuntu.com'
echo "127.0.0.1 $names" >>/etc/hosts
archive=/srv/team/lib+x/ubuntu
mkdir -p $archive/dists/resolute/main/binary-all '/srv/devel/~team/+archive/ubuntu' /srv/pks; mkdir -m 700 /run/gpg
cd $archive; curl -fsSO @APT@/demo_1.0_all.deb
cd dists/resolute; index=main/binary-all/Packages; curl -fsS -o $index @APT@/Packages
printf 'Codename: resolute\nDate: %s\nArchitectures: all\nComponents: main\nSHA256:\n %s %s %s\n' \
  "$(date -Ru -d yesterday)" "$(sha256sum <$index | cut -c-64)" "$(wc -c <$index)" $index >Release
cat >/usr/local/bin/sign <<'END'
set -e; export GNUPGHOME=/run/gpg; cd /srv/team/lib+x/ubuntu/dists/resolute
gpg -q --batch --passphrase '' --quick-generate-key "$1@example.org" ed25519
gpg --with-colons -k "$1@example.org" | awk -F: '/^fpr/ { print $10; exit }' >/srv/id
echo "{ \"signing_key_fingerprint\": \"$(cat /srv/id)\" }" >'/srv/devel/~team/+archive/ubuntu/lib+x'
gpg --armor --export >/srv/pks/lookup
gpg --yes -u "$1@example.org" --clearsign -o InRelease Release
END
chmod +x /usr/local/bin/sign; sign first
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mock -keyout /run/key -out /run/cert \
  -addext "subjectAltName=$(printf 'DNS:%s,' $names)DNS:mock"
cat /run/cert >>/etc/ssl/certs/ca-certificates.crt
cd /srv; setsid python3 -B -c 'import http.server as h, ssl
h.SimpleHTTPRequestHandler.protocol_version = "HTTP/1.1"
server = h.ThreadingHTTPServer(("127.0.0.1", 443), h.SimpleHTTPRequestHandler)
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain("/run/cert", "/run/key")
server.socket = tls.wrap_socket(server.socket, server_side=True)
server.serve_forever()' </dev/null >/dev/null 2>&1 &
until curl -sk https://127.0.0.1/id; do kill -0 $!; sleep 0.1; done
: >/etc/apt/sources.list; rm -f /etc/apt/sources.list.d/*
]=]

local function ppa(more)
  return ('apt.ppa { src = "ppa:team/lib+x", %s }\n'):format(more or "")
end

local TRUSTED =
  "rm -f /var/lib/apt/lists/*Release; apt-get update --error-on=any; apt-cache policy demo | grep launchpad"
local UNLISTED = [[test -z "$(apt-get indextargets --no-release-info)$(ls /etc/apt/keyrings)"]]

return {
  {
    name = "a PPA is trusted by its own key alone, and one that would break apt is refused",
    hosts = "ubuntu",
    slow = true,
    own_network = true,
    apt = { { name = "demo", version = "1.0" } },
    setup = LAUNCHPAD,
    script = ppa() .. [[apt.packages { packages = "demo", update = true, cache_time = 3600 }]],
    plan = "will-change",
    check = "test -e /opt/demo.version\n! grep -r launchpad /etc/apt/trusted.gpg.d",
    steps = {
      { setup = "sign second", script = ppa(), plan = "will-change", check = TRUSTED },
      {
        setup = "rm /etc/apt/keyrings/*; mv /srv/devel /srv/down",
        script = ppa [[keyid = host:get(facts.files.content("/srv/id")):match("%x+")]],
        check = TRUSTED .. "\nmv /srv/down /srv/devel",
      },
      { script = ppa [[codename = "warty"]], plan = "failed", fails = "dists/warty/Release", check = TRUSTED },
      { script = ppa [[keyid = ("A"):rep(40)]], plan = false, fails = "does not hold the key", check = TRUSTED },
      { script = [[apt.ppa { src = "ppa:team/../x" }]], plan = false, fails = "ppa:OWNER/NAME", code = 2 },
      { script = ppa "present = false", check = UNLISTED },
      {
        setup = [[cd /etc/apt/sources.list.d
          echo 'deb-src http://ppa.launchpad.net/team/lib+x/ubuntu resolute main' >old.list
          printf '%s\n' 'Types: deb' 'URIs: https://ppa.launchpadcontent.net/team/lib+x/ubuntu/' 'Suites: resolute' \
            'Components: main' 'Signed-By: /etc/theirs.gpg' >theirs.sources]],
        script = ppa(),
        first = "skipped",
        second = false,
      },
      { script = ppa "present = false", check = UNLISTED },
      {
        setup = [[printf '%s\n' ID=debian VERSION_CODENAME=trixie 'PRETTY_NAME="Debian 13"' >/usr/lib/os-release]],
        script = ppa(),
        plan = "failed",
        fails = "this is Debian 13; give the `codename`",
        check = UNLISTED,
      },
      { script = ('owned("sources", function() %s end)'):format(ppa [[codename = "resolute"]]), check = TRUSTED },
      { script = 'owned("sources", function() end)', second = {}, check = UNLISTED },
    },
  },
}
