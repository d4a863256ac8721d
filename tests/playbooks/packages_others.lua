-- Debian's rpm keeps its database in the home folder, and zypper does not. zypper fails on an empty one.
local ZYPPER = [[
mkdir -p /etc/rpm /var/repo; echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros; rpm --initdb
build() {
  printf 'Name: %s\nVersion: %s\nRelease: 1\nSummary: x\nLicense: MIT\nBuildArch: noarch\n%b\n' "$@" >/run/spec
  printf '%%description\n%%install\nmkdir -p %%buildroot/opt; echo %s >%%buildroot/opt/%s\n' $2 $1 >>/run/spec
  printf '%%files\n/opt/*\n' >>/run/spec
  rpmbuild --quiet -bb -D '_topdir /run/build' -D '_rpmdir /var/repo' -D '__os_install_post %nil' /run/spec
}
build old 1.0; build gone 1.0; rpm -i /var/repo/noarch/*
build old 2.0; build nice 1.0; build demo 1.0 'Recommends: nice'; createrepo_c -q /var/repo
]]

local PACMAN = [[
mkdir /var/arch
for name in one two base lib; do
  mkdir -p /run/$name/opt /run/db/$name-1.0-1; echo 1.0 >/run/$name/opt/$name; file=$name-1.0-1-any.pkg.tar.gz
  printf 'pkgname = %s\npkgver = 1.0-1\narch = any\nsize = 1\ngroup = tools\n' $name >/run/$name/.PKGINFO
  tar -czf /var/arch/$file -C /run/$name .PKGINFO opt
  printf '%%%s%%\n%s\n\n' FILENAME $file NAME $name VERSION 1.0-1 ARCH any \
    GROUPS tools >/run/db/$name-1.0-1/desc
done
(cd /run/db; tar -czf /var/arch/main.db *)
printf '[main]\nSigLevel = Never\nServer = file:///var/arch\n' >>/etc/pacman.conf
pacman -U --noconfirm /var/arch/two-* /var/arch/base-*; pacman -U --noconfirm --asdeps /var/arch/lib-*
]]

return {
  slow = true,
  layers = "managers",
  setup = ZYPPER .. PACMAN,
  drift = "rpm -e demo; pacman -R --noconfirm one; sed -i s/=20/=5/ /etc/zypp/repos.d/local.repo",
  ignore = { "/var/lib/rpm", "/var/lib/YaST2", "/var/lib/zypp" },
}
