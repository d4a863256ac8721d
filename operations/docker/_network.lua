-- The changes that `docker.network` makes.

local engine = require "deploy.tools.docker"
local shared = require "deploy.containers.operations"

local network = {}

network.FLAGS = {
  driver = "--driver",
  subnet = "--subnet",
  gateway = "--gateway",
  ip_range = "--ip-range",
  aux_addresses = "--aux-address",
  ipam_driver = "--ipam-driver",
  ipam_opts = "--ipam-opt",
  scope = "--scope",
  internal = "--internal",
  attachable = "--attachable",
  ingress = "--ingress",
  opts = "--opt",
  labels = "--label",
}

-- If the engine rejects the new settings, the old network comes back and its containers rejoin it.
local REPLACE = [[
code=0
if { $disconnect; } && $remove; then $create || { code=$?; $restore; }; else code=1; fi
$connect
exit $code]]

---@param name string
---@param settings table
---@return string[]
local function create_words(name, settings)
  local words = { "network", "create", name }
  for key, flag in pairs(network.FLAGS) do
    shared.add_option(words, flag, settings[key])
  end
  return words
end

--- What is not given stays as it was, apart from the addresses in a subnet that changes.
---@param args table
---@param old table?
---@return table
local function settings_after(args, old)
  local given, kept = {}, merge(old)
  for key in pairs(network.FLAGS) do
    given[key] = args[key]
  end
  if args.subnet and args.subnet ~= kept.subnet then
    kept.gateway, kept.ip_range, kept.aux_addresses = nil, nil, nil
  end
  return merge(kept, given)
end

---@param args table
---@param name string
---@param container table
---@param same_subnet boolean
---@return string
local function connect_line(args, name, container, same_subnet)
  local endpoint, words = container.networks[args.network], { "network", "connect" }
  for _, alias in ipairs(endpoint.aliases) do
    -- The engine adds the short id by itself.
    shared.add_option(words, "--alias", alias ~= tostring(container.id):sub(1, 12) and alias)
  end
  shared.add_option(words, "--ip", same_subnet and endpoint.fixed ~= "" and endpoint.fixed)
  return shared.line(words, args.network, name) .. " || code=1"
end

---@param args table
---@param settings table?
---@return function
local function becomes(args, settings)
  return shared.editing(args, function(networks)
    networks[args.network] = settings
  end)
end

---@param args table
---@param after table
---@return Change
function network.create(args, after)
  local settings = settings_after(args)
  return change.create {
    target = args.network,
    after = after,
    run = engine.command(args.engine, create_words(args.network, settings)),
    expect = { [facts.docker.networks] = becomes(args, merge({ driver = "bridge" }, settings)) },
    stale = {},
  }
end

---@param args table
---@param members string[]
---@return string
local function disconnect_text(args, members)
  local lines = { "true" }
  for _, name in ipairs(members) do
    lines[#lines + 1] = shared.line("network", "disconnect", args.network, name)
  end
  return table.concat(lines, " && ")
end

---@param args table
---@param seen table
---@param members string[]
---@return Change
function network.replace(args, seen, members)
  local old = seen.networks[args.network]
  local settings, connect = settings_after(args, old), {}
  for index, name in ipairs(members) do
    connect[index] = connect_line(args, name, seen.containers[name], settings.subnet == old.subnet)
  end
  local script = REPLACE:gsub("%$(%a+)", {
    disconnect = disconnect_text(args, members),
    remove = shared.line("network", "rm", args.network),
    create = shared.line(create_words(args.network, settings)),
    restore = shared.line(create_words(args.network, old)),
    connect = table.concat(connect, "\n"),
  })
  local readdress = shared.editing(args, function(containers)
    for _, container in pairs(containers) do
      local endpoint = container.networks[args.network] or {}
      endpoint.address = unknown()
    end
  end)
  local before, after = shared.differences(network.FLAGS, old, args)
  return change.replace {
    target = args.network,
    before = before,
    after = after,
    reason = #members > 0 and "it is made anew, and reconnects " .. table.concat(members, ", "),
    run = engine.script(args.engine, script),
    expect = { [facts.docker.networks] = becomes(args, settings), [facts.docker.containers] = readdress },
    stale = {},
  }
end

---@param args table
---@param members string[]
---@return Change
function network.remove(args, members)
  local leave = shared.editing(args, function(containers)
    for _, container in pairs(containers) do
      container.networks[args.network] = nil
    end
  end)
  local script = disconnect_text(args, members) .. " && " .. shared.line("network", "rm", args.network)
  return change.delete {
    target = args.network,
    reason = #members > 0 and "it disconnects " .. table.concat(members, ", "),
    run = engine.script(args.engine, script),
    expect = { [facts.docker.networks] = becomes(args, nil), [facts.docker.containers] = leave },
    stale = {},
  }
end

return network
