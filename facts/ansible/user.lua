local PROBE = [[set -e
id -ru; id -u; id -rg; id -g
name=${LOGNAME:-${USER:-$(id -un)}}
getent passwd "$name" 2>/dev/null || grep "^$name:" /etc/passwd]]

return fact {
  summary = "Ansible's `user_id`, `user_dir` and their relatives, for the acting user.",
  stable = true,
  command = function()
    return sh(PROBE)
  end,
  parse = function(out)
    local real_user, user, real_group, group, entry = out.stdout:match("^(%d+)\n(%d+)\n(%d+)\n(%d+)\n([^\n]*)")
    local name, uid, gid, comment, home, shell = entry:match("^(.-):.-:(%d+):(%d+):(.-):(.-):(.*)")
    return {
      user_id = name,
      user_uid = tonumber(uid),
      user_gid = tonumber(gid),
      user_gecos = comment,
      user_dir = home,
      user_shell = shell,
      real_user_id = tonumber(real_user),
      effective_user_id = tonumber(user),
      real_group_id = tonumber(real_group),
      effective_group_id = tonumber(group),
    }
  end,
}
