local compose = require "deploy.tools.compose"

local READ = [[compose config --format json && printf '\0' && compose config --hash '*' && printf '\0' &&
  compose --profile '*' config --services]]

---@param found table
---@return string[]
local function shared_with(found)
  local names = json.list()
  for _, key in ipairs { "network_mode", "ipc", "pid" } do
    names[#names + 1] = (found[key] or ""):match("^service:(.+)")
  end
  for _, source in ipairs(found.volumes_from or {}) do
    names[#names + 1] = not source:find("^container:") and source:match("^[^:]+") or nil
  end
  return names
end

---@param model table
---@param name string
---@return table
local function service(model, name)
  local found = model.services[name]
  local described = {
    image = found.image or model.name .. "-" .. name,
    is_built = found.build ~= nil,
    has_provider = found.provider ~= nil,
    pull_policy = found.pull_policy,
    container_name = found.container_name,
    replicas = found.scale or found.deploy and found.deploy.replicas or 1,
    shares = shared_with(found),
    depends_on = {},
    networks = json.list(),
    volumes = json.list(),
  }
  for other, dependency in pairs(found.depends_on or {}) do
    described.depends_on[other] = dependency.condition
  end
  for key in pairs(found.networks or {}) do
    table.insert(described.networks, model.networks[key].name)
  end
  for _, mount in ipairs(found.volumes or {}) do
    local volume = mount.type == "volume" and mount.source and model.volumes[mount.source]
    described.volumes[#described.volumes + 1] = volume and volume.name or nil
  end
  return described
end

---@param found table
---@return table
local function network(found)
  local pools = found.ipam and found.ipam.config or {}
  -- Of several subnets, the engine may list any first.
  local pool = #pools == 1 and not found.enable_ipv6 and pools[1] or {}
  return {
    external = found.external or false,
    driver = found.driver,
    subnet = pool.subnet,
    gateway = pool.gateway,
    ip_range = pool.ip_range,
    internal = found.internal or false,
    attachable = found.attachable or false,
    opts = found.driver_opts,
    labels = found.labels,
  }
end

---@param found table
---@return table
local function volume(found)
  local options = {}
  for name, value in pairs(found.driver_opts or {}) do
    -- `config` doubles each dollar sign.
    options[name] = value:gsub("%$%$", "$")
  end
  return { external = found.external or false, driver = found.driver, options = options }
end

return fact {
  summary = "A Compose project as its files describe it: its `name`, and its `services`, `networks` and `volumes` by "
    .. "their names.",
  details = "A service has its `image`, `replicas`, `depends_on`, `networks`, `volumes` and the `hash` of its "
    .. "settings, but not its variables. `inactive` is the set of services whose profiles are off.",
  args = { compose.directory, compose.options },
  paths = compose.paths,
  -- Its files may include others from anywhere.
  volatile = true,
  private = true,
  success_codes = {},
  command = function(directory, options)
    return compose.script(directory, options, READ)
  end,
  parse = function(out, directory)
    compose.check(out, directory)
    local text, listed, all = out.stdout:match("^(.-)\0(.-)\0(.*)$")
    -- A network that a service joins without settings is null.
    local model, hashes = json.decode((text:gsub(": null(,?\n)", ": false%1"))), compose.hashes(listed)
    local project = { name = model.name, services = {}, inactive = {}, networks = {}, volumes = {} }
    for name in pairs(model.services or {}) do
      project.services[name] = merge(service(model, name), { hash = hashes[name] })
    end
    for name in all:gmatch("%S+") do
      project.inactive[name] = not project.services[name] or nil
    end
    for _, found in pairs(model.networks or {}) do
      project.networks[found.name] = network(found)
    end
    for _, found in pairs(model.volumes or {}) do
      project.volumes[found.name] = volume(found)
    end
    return project
  end,
}
