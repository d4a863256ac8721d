local pip = require "deploy.tools.pip"
local pipx = require "deploy.tools.pipx"
local tool_facts = require "deploy.packages.python_tool_facts"

-- An environment that pipx made with uv has no pip, and pip before 22.2 has no dry run.
local ASK = [[python=$root/$1/bin/python; shift
case $("$python" -I -B -m pip install --help 2>&1) in *--dry-run*) ;; *) exit 0;; esac
"$python" -I -B -m pip install --dry-run --ignore-installed --quiet --report=- -- "$1"]]

return tool_facts.newest(pipx, ASK, function(text, name)
  for _, package in ipairs(text ~= "" and json.decode(text).install or {}) do
    if pip.normal(package.metadata.name) == name then
      return package.metadata.version
    end
  end
  return false
end)
