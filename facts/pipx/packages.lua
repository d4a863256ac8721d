local pipx = require "deploy.tools.pipx"
local tool_facts = require "deploy.packages.python_tool_facts"

return tool_facts.installed(pipx)
