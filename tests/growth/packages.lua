local PACKAGES = {}
for n = 101, 140 do
  PACKAGES[n - 100] = { name = "demo" .. n, version = "1.0" }
end

local KEYS = [[export GNUPGHOME=/run/gpg; mkdir -m 700 $GNUPGHOME
for n in $(seq 101 140); do
  gpg -q --batch --passphrase '' --quick-generate-key $n@example.org ed25519; gpg -a --export $n@example.org >/srv/$n.asc
done
]]

local RPM = [[mkdir -p /etc/rpm; echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros; rpm --initdb
{ printf 'Name: base\nVersion: 1\nRelease: 1\nSummary: x\nLicense: MIT\nBuildArch: noarch\n%%description\n%%files\n'
  for n in $(seq 101 170); do printf '%%package -n demo%s\nSummary: x\n%%description -n demo%s\n%%files -n demo%s\n' $n $n $n; done
} >/run/spec
rpmbuild --quiet -bb -D '_topdir /run/build' -D '_rpmdir /srv' /run/spec; rpm -i /srv/noarch/base-*; createrepo_c -q /srv
mkdir -p /etc/yum.repos.d /etc/zypp/repos.d
printf '[local]\nbaseurl=file:///srv\ngpgcheck=0\n' | tee /etc/yum.repos.d/local.repo >/etc/zypp/repos.d/local.repo
zypper -q refresh; dnf -q --releasever 1 makecache
]]

local PACMAN = [[mkdir /run/db; cd /run/db
for n in $(seq 101 140); do
  mkdir demo$n-1-1; printf '%%FILENAME%%\nx\n\n%%NAME%%\ndemo%s\n\n%%VERSION%%\n1-1\n\n%%ARCH%%\nany\n' $n >demo$n-1-1/desc
done
tar -czf /srv/main.db *; printf '[main]\nSigLevel = Never\nServer = file:///srv\n' >>/etc/pacman.conf; pacman -Sy]]

local ALL_SOURCES = "any file of sources may list or contradict it, so each call gets the folder with all its content"

return {
  {
    apt = PACKAGES,
    setup = "apt-get update",
    slow = true,
    {
      [[apt.packages { packages = "demo" .. n }]],
      quadratic_run = "each change is verified by listing all packages again",
      run = "slow",
    },
    [[server.packages { packages = "demo" .. n }]],
    { [[apt.hold { packages = "demo" .. n }]], setup = "apt-get update; apt-get install -y 'demo*'" },
    {
      [[apt.deb { src = "/srv/demo" .. n .. "_1.0_all.deb" }]],
      setup = "apt-get update; cd /srv; apt-get download 'demo*'",
    },
  },
  [[apt.debconf { package = "demo", question = "demo/q" .. n, value = "x" }]],
  [[apt.pin { packages = "demo" .. n, pin = "version 1.*", priority = 900 }]],
  {
    [[apt.repo { src = "deb http://example.org/" .. n .. " stable main", filename = "source" .. n }]],
    quadratic = ALL_SOURCES,
  },
  {
    [[apt.sources_file { filename = "source" .. n, uris = "http://example.org/" .. n, suites = "stable", components = "main" }]],
    quadratic = ALL_SOURCES,
  },
  {
    [[apt.ppa { src = "ppa:team/archive" .. n, codename = "noble", present = false }]],
    quadratic = ALL_SOURCES,
    each = [[echo "deb https://ppa.launchpadcontent.net/team/archive$n/ubuntu noble main" >>/etc/apt/sources.list]],
  },
  {
    setup = KEYS,
    slow = true,
    [[apt.key { src = "/srv/" .. n .. ".asc", dest = n .. ".gpg" }]],
    {
      [[apt.trusted_key { src = "/srv/" .. n .. ".asc", keyring = "/etc/apt/trusted.gpg.d/all.gpg" }]],
      quadratic = "each call reads the whole keyring",
    },
  },
  {
    hosts = "alpine",
    apk = PACKAGES,
    slow = true,
    setup = "for n in $(seq 101 140); do cat /etc/apk/keys/* >/srv/$n.pub; done; apk update",
    [[apk.packages { packages = "demo" .. n }]],
    [[apk.repo { src = "http://example.org/" .. n }]],
    [[apk.key { src = "/srv/" .. n .. ".pub" }]],
  },
  {
    layers = "managers",
    slow = true,
    setup = RPM,
    { [[dnf.packages { packages = "demo" .. n }]], long = true },
    [[dnf.rpm { src = "/srv/noarch/demo" .. n .. "-1-1.noarch.rpm" }]],
    { [[dnf.repo { src = "repo" .. n, baseurl = "http://example.org/" .. n }]], quadratic = ALL_SOURCES },
    {
      [[dnf.section { path = "/etc/yum.repos.d/all.repo", section = "repo" .. n, settings = { enabled = 0 } }]],
      quadratic = "each call reads all sections of the file",
    },
    [[dnf.module { module = "module" .. n, stream = "1" }]],
    { [[zypper.packages { packages = "demo" .. n }]], long = true },
    [[zypper.rpm { src = "/srv/noarch/demo" .. n .. "-1-1.noarch.rpm" }]],
    { [[zypper.repo { src = "repo" .. n, baseurl = "http://example.org/" .. n }]], quadratic = ALL_SOURCES },
    { [[dnf.key { src = "/srv/" .. n .. ".asc" }]], setup = RPM .. KEYS },
    { [[zypper.key { src = "/srv/" .. n .. ".asc" }]], setup = RPM .. KEYS },
    { [[pacman.packages { packages = "demo" .. n }]], setup = PACMAN },
  },
  {
    slow = true,
    long = true,
    { [[npm.packages { packages = "demo" .. n }]], layers = "languages" },
    {
      layers = "virtualenv",
      [[pip.venv { path = "/srv/" .. n }]],
      [[pip.virtualenv { path = "/srv/" .. n }]],
      {
        [[pip.packages { packages = "demo" .. n, virtualenv = "/srv/env" }]],
        setup = "virtualenv -q /srv/env",
      },
    },
    {
      hosts = "debian13",
      layers = "installers",
      [[pipx.packages { packages = "demo" .. n }]],
      [[uv.tools { tools = "demo" .. n }]],
    },
  },
}
