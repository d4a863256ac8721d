local uv = require "deploy.tools.uv"
local tool_facts = require "deploy.packages.python_tool_facts"

return tool_facts.installed(uv)
