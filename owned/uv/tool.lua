local removal = require "deploy.packages.python_tool_removal"

return removal("uv.tools", "tools", function(global)
  return facts.uv.tools(global)
end)
