-- A shell reads one byte at a time, and login.defs is long.
local READ = [=[PATH=$PATH:/usr/sbin:/sbin
for tool in useradd adduser visudo; do ! command -v "$tool" >/dev/null || echo "has_$tool yes"; done
set --
for file in /usr/etc/login.defs /etc/login.defs /etc/default/useradd; do [ ! -r "$file" ] || set -- "$@" "$file"; done
sed -n '/^[[:blank:]]*[A-Z]/p' "$@" </dev/null]=]

return fact {
  summary = 'How the host manages accounts: `kind` is "shadow", "busybox" or false.',
  details = "`home_base`, `home_mode`, `shell` and `skeleton` are what a new user gets. "
    .. "`group` is the name or id of the group for one that gets none of its own. "
    .. "`removes_own_group` tells whether a user's own group comes and goes with it, "
    .. "and `visudo` whether that is installed.",
  paths = { "/etc/login.defs", "/etc/default/useradd" },
  command = function()
    return sh(READ)
  end,
  parse = function(out)
    local set = {}
    for name, value in out.stdout:gmatch('([%w_]+)[ \t=]+"?([^%s"]*)[^\n]*') do
      set[name] = value ~= "" and value or nil
    end
    local umask = tonumber(set.UMASK or "", 8) or tonumber("022", 8)
    return {
      kind = set.has_useradd and "shadow" or set.has_adduser and "busybox" or false,
      visudo = set.has_visudo ~= nil,
      home_base = set.HOME or "/home",
      home_mode = tonumber(set.HOME_MODE or "", 8) or tonumber("777", 8) & ~umask,
      shell = set.SHELL or "/bin/sh",
      group = tonumber((set.GROUP or "100"):match("^%d+$") or "") or set.GROUP,
      skeleton = set.SKEL or "/etc/skel",
      removes_own_group = not set.has_useradd or (set.USERGROUPS_ENAB or ""):lower() == "yes",
    }
  end,
}
