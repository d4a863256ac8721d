local MODULES = [[mkdir -p "/lib/modules/$(uname -r)"; : >"/lib/modules/$(uname -r)/modules.builtin"
printf '#!/bin/sh\necho Module Size Used\n' | tee /usr/local/bin/modprobe >/usr/local/bin/lsmod
chmod +x /usr/local/bin/*]]

return {
  {
    run = "slow",
    { [[server.user { user = "user" .. n, shell = "/bin/sh" }]], long = true },
    { [[server.user { user = "user" .. n, uid = 2000 + n, group = "users", password = "*" }]], name = "with ids" },
    {
      [[server.user { user = "user" .. n, groups = "adm" }]],
      quadratic_run = "each change is verified by reading all members of the group again",
      name = "in one group",
      long = true,
    },
    [[server.group { group = "group" .. n }]],
    {
      [[server.group_member { group = "group" .. n, user = "ops" }]],
      each = "groupadd group$n",
    },
    {
      [[server.user_authorized_keys {
        user = "ops",
        public_keys = "ssh-ed25519 " .. base64.encode(string.pack(">s4s4", "ssh-ed25519", ("%032d"):format(n))),
      }]],
    },
    [[server.sudoers { filename = "rule" .. n, rules = "ops ALL=(root) /bin/job" .. n }]],
    [[server.security_limit { domain = "user" .. n, limit_type = "soft", item = "nofile", value = 4096 }]],
    [[server.etc_hosts { ip = "10.0.0." .. n, hostnames = "host" .. n }]],
    { [[crontab.crontab { command = "/bin/job " .. n, cron_name = "job" .. n }]], run = true },
    { [[crontab.crontab { command = "/bin/job " .. n, cron_file = "jobs" }]], name = "in a file" },
    [[server.crontab { command = "/bin/job " .. n }]],
    {
      [[crontab.variable { variable = "NAME" .. n, value = n }]],
    },
    {
      [[crontab.edit { edit = function(text) return text:find(n, 1, true) and text or text .. "# " .. n .. "\n" end }]],
      quadratic = "the function gets the whole text and may change any line, so all are compared",
    },
    {
      [[server.mount { path = "/srv/" .. n, fs_type = "tmpfs", persist = true }]],
      quadratic_run = "each change is verified by reading all mounts again",
    },
    [[server.alternative { alternative = "tool" .. n, path = "/bin/true", link = "/usr/local/bin/tool" .. n }]],
    [[server.shell { commands = "touch /srv/" .. n, creates = "/srv/" .. n }]],
    { [[server.shell { commands = "touch /srv/" .. n, unless = "test -e /srv/" .. n }]], name = "with a check" },
  },
  {
    own_network = true,
    setup = "for n in $(seq 101 140); do ip link add a$n type veth peer name b$n; done",
    { [[server.sysctl { key = "net.ipv4.conf.a" .. n .. ".arp_ignore", value = 2, persist = true }]], run = "slow" },
    {
      [[server.sysctl_load { path = "/etc/sysctl.conf", unless = { ["net.ipv4.conf.a" .. n .. ".arp_ignore"] = 2 } }]],
    },
  },
  {
    [[server.modprobe { module = "module" .. n, persist = true }]],
    setup = MODULES,
    long = true,
  },
  {
    [[server.locale { locale = "a" .. string.char(97 + n % 26) .. "_A" .. string.char(65 + n // 26) .. ".UTF-8" }]],
    setup = [[for a in a b c d e f g h i j k l m n o p q r s t u v w x y z; do for b in D E F; do
      touch /usr/share/i18n/locales/a${a}_A$b; echo "a${a}_A$b.UTF-8 UTF-8" >>/usr/share/i18n/SUPPORTED
    done; done]],
  },
  {
    files = { ["job.sh"] = "true" },
    [[server.script { src = "job.sh", args = n }]],
    [[server.script_template { src = "job.sh", data = { n = n } }]],
  },
  {
    [[server.make { path = "/srv", targets = "target" .. n }]],
    setup = [[printf 'target%%:\n\ttouch $@\n' >/srv/Makefile]],
  },
  {
    [[server.kill { pid = pids[n - 100] }]],
    setup = "for n in $(seq 40); do setsid sleep 600 </dev/null >/dev/null 2>&1 & echo $!; done >/srv/pids",
    within = [[local pids = json.decode("[" .. host:get(facts.files.content("/srv/pids")):gsub("\n", ",") .. "0]") ...]],
  },
  [[server.wait { port = 8000 + n }]],
  [[http.request { url = "@HTTP@/" .. n, method = "POST" }]],
}
