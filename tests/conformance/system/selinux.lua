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

return {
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
