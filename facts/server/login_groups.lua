-- A name from a directory may hold spaces, which `id -Gn` does not set apart.
local READ = [[user=${SUDO_USER:-${DOAS_USER:-$(id -un)}}
ids=$(id -G -- "$user") || exit
if command -v getent >/dev/null; then
  for id in $ids; do getent group "$id" || [ $? = 2 ] || exit; done
else
  id -Gn -- "$user" | tr ' ' '\n'
fi]]

return fact {
  summary = "The names of all groups of the user who logged in, those from a directory too. It is read once in a run.",
  stable = true,
  command = function()
    return sh(READ)
  end,
  parse = function(out)
    local names = json.list {}
    for name in out.stdout:gmatch("([^:\n]+)[^\n]*") do
      names[#names + 1] = name
    end
    return names
  end,
}
