local engine = require "deploy.tools.docker"

local LIST = [[for kind in 'container ls --all' 'image ls --all' 'network ls' 'volume ls'; do
  echo "#${kind%% *}s:"; "$engine" $kind --quiet || exit
done]]

return fact {
  summary = "The sets of all `containers`, `images`, `networks` and `volumes`, by the ids that the engine lists.",
  returns = "table<string, table<string, boolean>>",
  args = { engine.argument },
  per_user = true,
  success_codes = {},
  command = function(name)
    return engine.script(name, LIST)
  end,
  parse = function(out, name)
    engine.check(out, name)
    local objects = {}
    for kind, listed in out.stdout:gmatch("(%l+):\n([^#]*)") do
      objects[kind] = {}
      for id in listed:gmatch("%S+") do
        objects[kind][id] = true
      end
    end
    return objects
  end,
}
