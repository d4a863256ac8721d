local apt = require "deploy.tools.apt"

local CHECK = "command -v apt-get >/dev/null || exit 0\n"
  .. apt.OTHER_SOURCES
  .. [[said=$(apt-get indextargets --no-release-info -o Dir::Cache="$scratch" "$@" 2>&1 >/dev/null) ||
  printf '%s\n' "$scratch" "$said" | awk '!seen[$0]++']]

return fact {
  summary = "Why apt could not read its sources if they were these files, or false if it could.",
  returns = "string|false",
  args = {
    { "table", name = "files", required = true, doc = "Their texts by path, such as `/etc/apt/sources.list`." },
  },
  private = true,
  stable = true,
  command = function(files)
    return { script = CHECK, stdin = apt.other_sources(files) }
  end,
  parse = function(out)
    local scratch, said = out.stdout:match("^([^\n]+)\n(.-)%s*$")
    return scratch and (said:gsub(scratch:gsub("%p", "%%%0"), "/etc/apt")) or false
  end,
}
