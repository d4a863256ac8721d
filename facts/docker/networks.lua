local engine = require "deploy.tools.docker"

---@param text string?
---@return string?
local function filled(text)
  return text ~= "" and text or nil
end

---@param found table
---@return table
local function from_docker(found)
  local ipam = found.IPAM or {}
  local pool = ipam.Config and ipam.Config[1] or {}
  return {
    id = found.Id,
    driver = found.Driver,
    subnet = filled(pool.Subnet),
    gateway = filled(pool.Gateway),
    ip_range = filled(pool.IPRange),
    aux_addresses = pool.AuxiliaryAddresses,
    ipam_driver = filled(ipam.Driver),
    ipam_opts = ipam.Options,
    scope = found.Scope,
    internal = found.Internal,
    attachable = found.Attachable,
    ingress = found.Ingress,
    opts = found.Options or {},
    labels = found.Labels or {},
  }
end

---@param address string
---@return integer?
local function ipv4(address)
  local a, b, c, d = address:match("^(%d+)%.(%d+)%.(%d+)%.(%d+)$")
  return a and tonumber(a) << 24 | tonumber(b) << 16 | tonumber(c) << 8 | tonumber(d)
end

--- Podman keeps a range as its first usable address and its last.
---@param range { start_ip: string, end_ip: string }
---@return string
local function as_block(range)
  local first, last = ipv4(range.start_ip), ipv4(range.end_ip)
  for bits = 1, first and last and 32 or 0 do
    local base = last & ~((1 << bits) - 1)
    if first == base + 1 and last == base + (1 << bits) - 1 then
      return ("%d.%d.%d.%d/%d"):format(base >> 24, base >> 16 & 255, base >> 8 & 255, base & 255, 32 - bits)
    end
  end
  return range.start_ip .. "-" .. range.end_ip
end

---@param found table
---@return table
local function from_podman(found)
  local pool = found.subnets and found.subnets[1] or {}
  return {
    id = found.id,
    driver = found.driver,
    subnet = pool.subnet,
    gateway = pool.gateway,
    ip_range = pool.lease_range and as_block(pool.lease_range),
    ipam_driver = found.ipam_options and found.ipam_options.driver,
    internal = found.internal,
    opts = found.options or {},
    labels = found.labels or {},
  }
end

return fact {
  summary = "Container networks by name, each with its `id` and the fields of `docker.network`, for its first subnet.",
  args = { engine.argument },
  per_user = true,
  success_codes = {},
  command = function(name)
    return engine.inspect_all(name, "network")
  end,
  parse = function(out, name)
    local networks = {}
    for _, found in ipairs(engine.inspected(out, name)) do
      networks[found.Name or found.name] = found.Name and from_docker(found) or from_podman(found)
    end
    return networks
  end,
}
