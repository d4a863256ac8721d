local batch = require "deploy.commands.batch"

local FIND = [[for name; do
  found=
  case $name in
    */*) [ -f "$name" ] && [ -x "$name" ] && found=$name;;
    *) IFS=:; for folder in $PATH; do
      [ -f "$folder/$name" ] && [ -x "$folder/$name" ] && found=$folder/$name && break
    done;;
  esac
  printf '%s\0' "$found"
done]]

return fact {
  summary = "The path of a program, or false. Shell built-ins do not count.",
  example = [[host:get(facts.server.which("nginx"))]],
  args = { { "string", name = "program", required = true, doc = "Its name." } },
  batch = true,
  paths = function(program)
    local paths = {}
    for folder in ("/usr/local/sbin /usr/local/bin /usr/sbin /usr/bin /sbin /bin"):gmatch("%S+") do
      paths[#paths + 1] = folder .. "/" .. program
    end
    return program:find("^/") and { program } or paths
  end,
  command = batch(FIND),
  parse = function(out)
    local paths = {}
    for path in out.stdout:gmatch("([^\0]*)\0") do
      paths[#paths + 1] = path ~= "" and path
    end
    return paths
  end,
}
