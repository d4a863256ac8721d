local removal = require "deploy.cron.removal"
local variables = require "deploy.cron.variables"

return removal {
  summary = "A variable of a crontab. It stays if a line gives it another value.",
  args = { variable = { "string", required = true } },
  remove = function(lines, args, is_own)
    for _, line in ipairs(lines) do
      local name, value = variables.split(line)
      if name == args.variable and not is_own(value) then
        return nil, "its value has been changed since"
      end
    end
    return variables.remove(lines, args.variable)
  end,
}
