local compose = require "deploy.tools.compose"

-- `up` hashes a service after it has read its `env_file` and put containers' ids for the services that it shares
-- with. Most releases of `config --hash` do neither, so it is given a project in which that is done.
local HASH = [[model=$(compose config --format json) || exit
printf '%s\n' "$model" | sed "$1" |
  bare --file - --profile '*' config --no-normalize --no-consistency --hash '*' || echo unknown]]

local VOLUMES_FROM = [[/^      "volumes_from": \[$/,/^      \]/ ]]

---@param ids table<string, string>
---@return string
local function substitutions(ids)
  local lines = {}
  for service, id in pairs(ids) do
    if not (service:find("^[%w_.-]+$") and id:find("^%x+$")) then
      refuse("`ids` must map names of services to ids of containers")
    end
    local name = service:gsub("%.", "[.]")
    lines[#lines + 1] = ([[s/^\(      "[a-z_]*": \)"service:%s"/\1"container:%s"/]]):format(name, id)
    lines[#lines + 1] = VOLUMES_FROM .. ([[s/^        "%s\(:r[ow]\)*"/ "%s"/]]):format(name, id)
  end
  lines[#lines + 1] = VOLUMES_FROM .. [[s/"container:\([^":]*\)[^"]*"/"\1"/]]
  return table.concat(lines, "\n")
end

return fact {
  summary = "The hash with which `docker compose up` would label each service's containers, by service.",
  details = "It is false if Compose cannot read its own description of the project.",
  returns = "table<string, string>|false",
  args = {
    compose.directory,
    compose.options,
    { "table", name = "ids", doc = "The first container of each service whose network or volumes another shares." },
  },
  paths = compose.paths,
  volatile = true,
  private = true,
  success_codes = {},
  command = function(directory, options, ids)
    return compose.script(directory, options, HASH, substitutions(ids or {}))
  end,
  parse = function(out, directory)
    compose.check(out, directory)
    return out.stdout ~= "unknown\n" and compose.hashes(out.stdout)
  end,
}
