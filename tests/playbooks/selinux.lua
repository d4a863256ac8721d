-- A namespace cannot turn SELinux on, so this is about its files and its store.
return {
  host = "debian13",
  layers = "selinux",
  slow = true,
  probe = "semanage export",
  ignore = { "/var/lib/selinux/default/semanage.read.LOCK" },
}
