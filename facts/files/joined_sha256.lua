local SCRIPT = [[folder=$1 links=$2
set --
{
  while IFS= read -r name; do
    if [ -L "$folder/$name" ]; then
      [ $# = 0 ] || cat "$@"
      set --
      [ -z "$links" ] || printf %s "$(readlink "$folder/$name")"
    elif [ -f "$folder/$name" ]; then
      set -- "$@" "$folder/$name"
      [ $# -lt 200 ] || { cat "$@"; set --; }
    fi
  done
  [ $# = 0 ] || cat "$@"
} | sha256sum]]

return fact {
  summary = "The SHA-256 of several files one after another, as `tar -xO` would print them.",
  details = "An absent file counts as empty. In a plan it is false after a change to one.",
  returns = "string|false",
  args = {
    { "path", name = "folder", required = true, doc = "Their folder, as an absolute path." },
    { "string", name = "names", required = true, doc = "Their paths from there, each ended by a newline." },
    { "boolean", name = "links", default = false, doc = "A link counts as its target's name, and not as empty." },
  },
  paths = function(folder, names)
    local paths, listed = {}, {}
    for top in names:gmatch("([^/\n]+)[^\n]*") do
      paths[#paths + 1] = not listed[top] and folder:gsub("/+$", "") .. "/" .. top or nil
      listed[top] = true
    end
    return paths
  end,
  foresee = function()
    return false
  end,
  command = function(folder, names, links)
    local command = sh(SCRIPT, folder, links and "links" or "")
    command.stdin = names .. "\n"
    return command
  end,
  parse = function(out)
    return out.stderr ~= "" and refuse(out.stderr:match("[^\n]*")) or out.stdout:match("^%x+")
  end,
}
