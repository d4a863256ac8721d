-- The repository's index is written by the host, so that it can offer two versions of a package.
local BUILD = [[
mkdir -p /var/repo; cd /var/repo
build() {
  mkdir -p /run/p/DEBIAN /run/p/etc; echo $2 >/run/p/etc/$1.conf; echo /etc/$1.conf >/run/p/DEBIAN/conffiles
  printf 'Package: %s\nVersion: %s\nArchitecture: all\nMaintainer: x\nDescription: x\n%b' "$@" >/run/p/DEBIAN/control
  dpkg-deb -Zgzip -b /run/p $1_$2.deb; cat /run/p/DEBIAN/control >>Packages; rm -r /run/p
  printf 'Filename: %s\nSize: %s\nSHA256: %s\n\n' $1_$2.deb $(stat -c %s $1_$2.deb) $(sha256sum <$1_$2.deb | cut -c-64) >>Packages
}
for name in one two three four held; do build $name 1.0; done; dpkg -i *.deb
build one 2.0; build two 2.0; build held 2.0; build held 3.0; build new 1.0; build local 1.0 'Depends: base\n'; build base 1.0
build three 2.0 'Depends: new\n'; build four 2.0 'Conflicts: victim\n'; build victim 1.0; dpkg -i victim*; build stray 1.0
for name in high kept; do build $name 1.0; build $name 2.0; dpkg -i ${name}_2.0.deb; done
dpkg -i stray*; apt-mark auto stray; apt-mark hold held; echo mine >/etc/two.conf; cp local_1.0.deb /srv
echo 'deb [trusted=yes] copy:/var/repo ./' >/etc/apt/sources.list
]]

return {
  slow = true,
  setup = BUILD,
  probe = "apt-mark showauto | grep -x -e new -e base -e local -e stray; apt-mark showhold; ls /var/cache/apt/archives",
  ignore = { "/srv/local_1.0.deb" },
  -- Ansible's `clean` always says that it changed something.
  ignore_changed = { "site.yml:29" },
}
