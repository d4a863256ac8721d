local tool_facts = require "deploy.packages.python_tool_facts"
local uv = require "deploy.tools.uv"

-- `uv tool` does not read the settings of a project, which `uv pip` would find in its folder.
local ASK = [[python=$root/$1/bin/python; shift
printf '%s\n' "$@" | "$program" pip compile --directory / --no-cache --quiet --no-header --python "$python" -]]

return tool_facts.newest(uv, ASK, function(text, name)
  local found = regex.match("(?m)^" .. regex.escape(name) .. [[==(\S+)]], text)
  return found and found[1] or false
end)
