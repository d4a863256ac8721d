return {
  apt = {
    { name = "demo", version = "1.0", depends = "lib", fields = { Recommends = "nice", Section = "web" } },
    { name = "lean", version = "1.0", fields = { Recommends = "spare" } },
    { name = "lib", version = "1.0" },
    { name = "nice", version = "1.0" },
    { name = "spare", version = "1.0" },
    { name = "plug-a", version = "1.0", provides = "plugin" },
    { name = "plug-b", version = "2.1", postinst = "/usr/sbin/policy-rc.d x start || echo $? >/srv/policy" },
    { name = "old", version = "1.0", depends = "orphan" },
    { name = "orphan", version = "1.0" },
  },
  setup = "apt-get update; apt-get install -y old; rm -f /usr/sbin/policy-rc.d /var/lib/apt/lists/*_*",
  drift = "dpkg --remove lean; apt-mark auto demo",
  probe = "apt-mark showauto | grep -x -e demo -e lib -e nice -e 'plug-.'; apt-mark showhold",
}
