-- Only this layer has make.
return {
  host = "debian13",
  layers = "selinux",
  slow = true,
  setup = [[printf 'first:\n\techo $(WORD) $(ON) >first\nsecond: first\n\tcp first second\n' >/srv/rules.mk]],
  drift = "rm /srv/second",
}
