local SCRIPT = [[
[ -e /sys/fs/selinux/enforce ] && { [ -e "$1" ] || [ -h "$1" ]; } || exit 0
found=$(find "$1" ${2:+-maxdepth 0} -exec stat -c %C {} +) || exit
printf '%s\n' "$found" | sort -u]]

return fact {
  summary = "The different SELinux labels that a path has, with what is below it if asked. None where SELinux is off.",
  returns = "string[]",
  args = {
    { "path", name = "path", required = true, doc = "An absolute path. A symbolic link is not followed." },
    { "boolean", name = "recursive", default = false, doc = "Take in all that is below it." },
  },
  paths = function(path)
    return { path }
  end,
  command = function(path, recursive)
    return sh(SCRIPT, path, recursive and "" or "alone")
  end,
  parse = function(out)
    local labels = json.list {}
    for label in out.stdout:gmatch("[^\n]+") do
      labels[#labels + 1] = label
    end
    return labels
  end,
}
