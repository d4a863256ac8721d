--- The arguments that are settings of npm's, which it also takes from variables.
local SETTINGS = {
  ignore_scripts = { npm_config_ignore_scripts = "true" },
  unsafe_perm = { npm_config_unsafe_perm = "true" },
  no_bin_links = { npm_config_bin_links = "false" },
  production = { npm_config_omit = "dev" },
  force = { npm_config_force = "true" },
}

local declared = {
  name = { "str" },
  version = { "str" },
  path = { "path" },
  global = { "bool", default = false },
  state = { "str", default = "present", choices = { "present", "absent", "latest" } },
  registry = { "str" },
}
for name in pairs(SETTINGS) do
  declared[name] = { "bool", default = false }
end

return ansible.module {
  summary = "Keep an npm package installed or removed, or install what a project declares.",
  collection = "community.general",
  differences = { "A `version` that is a range is met by any installed version in it." },
  args = declared,
  run = function(args, task)
    if not (args.global or args.path) then
      task:fail "`npm` needs `path` or `global`"
    elseif not args.name and (args.global or args.production or args.state ~= "present") then
      task:unsupported "`global`, `production` or another `state` than present, without a `name`"
    end
    local env = { npm_config_registry = args.registry }
    for name, variables in pairs(SETTINGS) do
      env = args[name] and merge(env, variables) or env
    end
    if args.path and args.name and args.state ~= "absent" then
      task:call("files.directory", { path = args.path })
    end
    local version = args.state ~= "absent" and args.version and args.version ~= "" and "@" .. args.version or ""
    task:call("npm.packages", {
      packages = args.name and { args.name .. version },
      declared = not args.name,
      directory = not args.global and args.path or nil,
      present = args.state ~= "absent",
      latest = args.state == "latest",
      _env = next(env) and env or nil,
    })
    return {}
  end,
}
