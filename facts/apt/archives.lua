local LIST = [[eval "$(apt-config shell folder Dir::Cache::archives/d)"
for file in "$folder"*.deb "$folder"partial/*; do [ ! -f "$file" ] || printf '%s\n' "$file"; done]]

return fact {
  summary = "The paths of the package files that apt has downloaded and kept.",
  returns = "string[]",
  requires = "apt-config",
  command = function()
    return sh(LIST)
  end,
  parse = function(out)
    local paths = json.list()
    for path in out.stdout:gmatch("[^\n]+") do
      paths[#paths + 1] = path
    end
    return paths
  end,
}
