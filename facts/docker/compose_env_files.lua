local compose = require "deploy.tools.compose"

return fact {
  summary = "The files that a Compose project's services name as `env_file`, whether or not they exist.",
  details = "Names with variables are left out. It is false if Compose cannot read the project without its variables.",
  returns = "string[]|false",
  args = { compose.directory, compose.options },
  paths = compose.paths,
  private = true,
  success_codes = {},
  command = function(directory, options)
    return compose.command(directory, options, { "config", "--no-interpolate", "--format", "json" })
  end,
  parse = function(out)
    if out.exit_code ~= 0 then
      return false
    end
    local paths = json.list()
    for _, service in pairs(json.decode(out.stdout).services or {}) do
      local entries = service.env_file
      for _, entry in ipairs(type(entries) == "table" and entries or { entries }) do
        local path = type(entry) == "table" and entry.path or entry
        paths[#paths + 1] = not path:find("$", 1, true) and path or nil
      end
    end
    return paths
  end,
}
