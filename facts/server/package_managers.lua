local PROBE = [[for tool in apt-get apk dnf zypper pacman; do ! command -v $tool >/dev/null || echo $tool; done]]

return fact {
  summary = "The set of installed package managers, among `apt`, `apk`, `dnf`, `zypper` and `pacman`.",
  returns = "table<string, boolean>",
  command = function()
    return sh(PROBE)
  end,
  parse = function(out)
    local found = {}
    for name in out.stdout:gmatch("(%l+)%S*") do
      found[name] = true
    end
    return found
  end,
}
