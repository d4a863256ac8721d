local REPOSITORY = [[
mkdir -p /var/repo /etc/yum.repos.d /etc/rpm; echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros; rpm --initdb
cat >/var/repo/key.asc <<END
-----BEGIN PGP PUBLIC KEY BLOCK-----

mDMEaziSgRYJKwYBBAHaRw8BAQdAz7Bf5Cp5uJpwS1GvMTqxKANzLd3tUfuiphXl
bio5krC0D29uZUBleGFtcGxlLm9yZ4iQBBMWCAA4FiEEyVm+QT5YwThiFxv7rzLN
3FRfVckFAms4koECGwMFCwkIBwIGFQoJCAsCBBYCAwECHgECF4AACgkQrzLN3FRf
VckAkwD/QduiRi4LtvVT9r2SMQqOROoyf2RM7zfeV6yqoX1laqgA/AlhVAo9cSnK
6Fs+LoCOp5pIctSjdGmmXOiKkty0bsED
=6v7R
-----END PGP PUBLIC KEY BLOCK-----
END
build() {
  printf 'Name: %s\nVersion: %s\nRelease: 1\nSummary: x\nLicense: MIT\nBuildArch: noarch\n%b\n' "$@" >/run/spec
  printf '%%description\n%%install\nmkdir -p %%buildroot/opt; echo %s >%%buildroot/opt/%s\n' $2 $1 >>/run/spec
  printf '%%files\n/opt/*\n' >>/run/spec
  rpmbuild --quiet -bb -D '_topdir /run/build' -D '_rpmdir /var/repo' -D '__os_install_post %nil' /run/spec
}
for name in old stale gone; do build $name 1.0; done; rpm -i /var/repo/noarch/*
build old 2.0; build stale 2.0 'Epoch: 1'; build lib 1.0; build demo 1.0 'Requires: lib'; build demo 2.0 'Requires: lib'
build extra 1.0; createrepo_c -q /var/repo; build loose 1.0
]]

return {
  slow = true,
  host = "rhel",
  setup = REPOSITORY,
  drift = "rpm -e extra; sed -i 's/^priority.*/priority=1/' /etc/yum.repos.d/both.repo",
  probe = "rpm -qa gpg-pubkey | wc -l",
  ignore = { "/root/.gnupg", "/var/lib/rpm" },
}
