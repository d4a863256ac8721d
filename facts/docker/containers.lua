local engine = require "deploy.tools.docker"

---@param bindings table<string, table[]>?
---@return string[]
local function ports(bindings)
  local list = json.list()
  for inside, outsides in pairs(bindings or {}) do
    for _, outside in ipairs(outsides) do
      local address = outside.HostIp ~= "" and outside.HostIp .. ":" or ""
      list[#list + 1] = (address .. outside.HostPort .. ":" .. inside):gsub("^:", ""):gsub("/tcp$", "")
    end
  end
  table.sort(list)
  return list
end

---@param found table
---@param container table
local function add_mounts(found, container)
  for _, mount in ipairs(found.Mounts or {}) do
    local source = mount.Type == "volume" and mount.Name or mount.Source
    container.volumes[#container.volumes + 1] = mount.Type == "volume" and mount.Name or nil
    if mount.Name and engine.is_anonymous(mount.Name) then
      container.anonymous_volumes[mount.Destination] = mount.Name
    elseif mount.Type ~= "tmpfs" then
      table.insert(container.settings.volumes, source .. ":" .. mount.Destination .. (mount.RW and "" or ":ro"))
    end
  end
  table.sort(container.settings.volumes)
end

---@param found table
---@return table
local function settings(found)
  local config, on_host = found.Config, found.HostConfig
  local policy = on_host.RestartPolicy or {}
  local retries = (policy.MaximumRetryCount or 0) > 0 and ":" .. policy.MaximumRetryCount or ""
  return {
    ports = ports(on_host.PortBindings),
    volumes = json.list(),
    restart_policy = ((policy.Name or "") == "" and "no" or policy.Name) .. retries,
    auto_remove = on_host.AutoRemove,
    privileged = on_host.Privileged,
    hostname = config.Hostname,
    user = config.User,
    entrypoint = type(config.Entrypoint) == "table" and table.concat(config.Entrypoint, " ") or config.Entrypoint,
    command = config.Cmd,
    dns = on_host.Dns,
  }
end

---@param found table
---@return table
local function describe(found)
  local labels = found.Config.Labels or {}
  local container = {
    id = found.Id,
    state = found.State.Status,
    exit_code = found.State.ExitCode,
    image = found.Config.Image,
    image_id = engine.id(found.Image),
    settings = settings(found),
    made_with = labels[engine.RECORD] and json.decode(labels[engine.RECORD]),
    network_mode = found.HostConfig.NetworkMode,
    labels = labels,
    env = {},
    networks = {},
    volumes = json.list(),
    anonymous_volumes = {},
  }
  labels[engine.RECORD] = nil
  for _, entry in ipairs(found.Config.Env or {}) do
    local name, value = entry:match("^([^=]*)=?(.*)$")
    container.env[name] = secret.wrap(value)
  end
  for name, endpoint in pairs(found.NetworkSettings.Networks or {}) do
    local fixed = endpoint.IPAMConfig and endpoint.IPAMConfig.IPv4Address
    container.networks[name] = { address = endpoint.IPAddress, fixed = fixed, aliases = json.list(endpoint.Aliases) }
  end
  add_mounts(found, container)
  return container
end

return fact {
  summary = "Containers by name: `id`, `state` (such as `running` or `exited`), `exit_code`, `image`, `image_id`, "
    .. "`labels`, `env` with secret values, `networks` by name with `address` and `aliases`, the names of its "
    .. "`volumes`, its `anonymous_volumes` by path, its `settings` as inspected, and `made_with` if "
    .. "`docker.container` made it.",
  args = { engine.argument },
  per_user = true,
  success_codes = {},
  command = function(name)
    return engine.inspect_all(name, "container")
  end,
  parse = function(out, name)
    local containers = {}
    for _, found in ipairs(engine.inspected(out, name)) do
      containers[found.Name:gsub("^/", "")] = describe(found)
    end
    return containers
  end,
}
