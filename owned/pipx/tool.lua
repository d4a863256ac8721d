local removal = require "deploy.packages.python_tool_removal"

return removal("pipx.packages", "packages", function(global)
  return facts.pipx.packages(global)
end)
