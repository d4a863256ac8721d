-- A namespace cannot turn SELinux on, so the tools are stand-ins that print in the form of the real ones.
local STAND_INS = [[
cd /usr/local/bin; echo off | tee /run/now >/run/stored
cat >getsebool <<'END'
#!/bin/sh
[ "$1" = httpd_can_sendmail ] || { echo "Error getting active value for $1" >&2; exit 255; }
echo "$1 --> $(cat /run/now)"
END
cat >semanage <<'END'
#!/bin/sh
printf '%-30s (%-5s,%5s)  Allow it\n' httpd_can_sendmail_too on on httpd_can_sendmail $(cat /run/now /run/stored)
END
cat >setsebool <<'END'
#!/bin/sh
[ "$1" != -P ] || { shift; echo "$2" >/run/stored; }
echo "$2" >/run/now
END
chmod +x getsebool semanage setsebool
]]

local function set(more)
  return ('selinux.boolean { bool_name = "httpd_can_sendmail", %s }\n'):format(more)
end

local RULES = [[
selinux.context { target = "/data/site(/.*)?", se_type = "httpd_sys_content_t" }
selinux.port { port_num = 8080, se_type = "ssh_port_t" }
selinux.port { port_num = 22, se_type = "ssh_port_t" }
]]

-- `has PATH TYPE` asks libselinux, and `port NUMBER TYPE` the compiled policy, in which the first entry counts.
local JUDGES = [[
has() { matchpathcon -n "$1" | grep ":$2:"; }
port() { checkpolicy -M -b -F -o /run/policy.conf /etc/selinux/default/policy/policy.* >/dev/null
  grep -m 1 "^portcon tcp $1 " /run/policy.conf | grep ":$2:"; }
]]

return {
  {
    name = "rules and ports are kept in the policy's store",
    hosts = "debian13",
    slow = true,
    layers = "selinux",
    ignore_writes = "/var/lib/selinux/default/semanage.read.LOCK",
    setup = "semanage fcontext -a -t var_log_t -r s0:c1 '/data/site/up(/.*)?'; ln -s /data /link",
    script = RULES,
    plan = { "will-change", "will-change", "no-change" },
    check = JUDGES .. [[has /data/site/a httpd_sys_content_t
      has /data/site/up/a var_log_t:s0; port 8080 ssh_port_t]],
    steps = {
      {
        -- sbin_t is an alias.
        script = [[owned("labels", function()
          selinux.context { target = "/data/site/up(/.*)?", se_type = "sbin_t" }
          selinux.context { target = "/data/own", se_type = "bin_t" }
          selinux.port { port_num = 2222, se_type = "ssh_port_t" }
        end)]],
        plan = false,
        second = false,
      },
      {
        script = [[owned("labels", function() end)]],
        plan = false,
        second = false,
        check = JUDGES .. "has /data/site/up/a bin_t; has /data/own default_t; ! port 2222 ssh_port_t",
      },
      { script = [[selinux.port { port_num = 81, se_type = "tmp_t" }]], plan = false, fails = "not a type for a port" },
      {
        script = [[selinux.context { target = "/link/a", se_type = "tmp_t" }]],
        plan = false,
        fails = "leads to /data",
      },
      { script = [[selinux.context { target = "/a(", se_type = "tmp_t" }]], fails = "regular expression", code = 2 },
    },
  },
  {
    name = "a boolean is set now and for the next boot, by stand-ins",
    setup = STAND_INS,
    script = set 'value = "on"' .. set "value = true",
    plan = { "will-change", "no-change" },
    check = "grep on /run/now; grep off /run/stored",
    steps = {
      { script = set "value = true, persistent = true", check = "grep on /run/stored" },
      { script = set 'value = "yes"', fails = "must be true, false", code = 2 },
      { script = [[selinux.boolean { bool_name = "absent", value = true }]], fails = "value for absent" },
    },
    remove = set "value = false, persistent = true",
    check_removed = "grep off /run/now; grep off /run/stored",
  },
}
