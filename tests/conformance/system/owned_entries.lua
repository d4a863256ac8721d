local FILES = "/etc/hosts /etc/sysctl.conf /etc/security /etc/gitconfig"

return {
  {
    name = "a block removes the entries that it added to shared files, and no others",
    needs = "git",
    own_network = true,
    setup = [[printf '10.0.0.7 theirs # note\n' >>/etc/hosts; echo 'net.ipv4.ip_forward=0' >/etc/sysctl.conf
      git config --system safe.directory /theirs; git config --system pull.ff only
      mkdir /run/before; cp -a ]] .. FILES .. " /run/before",
    script = [[owned("entries", function()
      server.etc_hosts { ip = "10.0.0.7", hostnames = { "theirs", "db" } }
      server.etc_hosts { ip = "10.0.0.8", hostnames = { "web", "www" } }
      server.sysctl { key = "net.ipv4.ip_forward", value = 0, persist = true }
      server.sysctl { key = "net.ipv4.ip_default_ttl", value = 70, persist = true }
      server.security_limit { domain = "ops", limit_type = "soft", item = "nofile", value = 900 }
      server.security_limit { domain = "pw", limit_type = "-", item = "core", value = 0, path = "/etc/security/limits.d/a.conf" }
      git.config { key = "safe.directory", value = "/ours", multi_value = true, system = true }
      git.config { key = "pull.ff", value = "only", system = true }
      git.config { key = "user.name", value = "A" }
      git.config { key = "user.email", value = "a@example.org" }
    end)]],
    check = "getent hosts db; test $(su ops -c 'ulimit -n') = 900",
    steps = {
      {
        setup = "git config --file /root/.gitconfig user.email b@example.org",
        script = [[owned("entries", function()
          server.etc_hosts { ip = "10.0.0.6", hostnames = { "WEB" } }
          server.sysctl { key = "net/ipv4/ip_default_ttl", value = 71, persist = true }
          server.security_limit { domain = "ops", limit_type = "soft", item = "nofile", value = 800 }
          git.config { key = "User.Name", value = "B" }
        end)]],
        shows = "its value has been changed since",
        check = "! getent hosts www || exit 1; getent hosts web; grep 'ttl = 71' /etc/sysctl.conf",
      },
      {
        script = [[owned("entries", function() end)]],
        second = {},
        check = ([[for path in %s; do diff -r $path /run/before/${path##*/}; done
      test "$(git config --file /root/.gitconfig --list)" = user.email=b@example.org]]):format(FILES),
      },
    },
  },
}
