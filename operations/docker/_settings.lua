-- A container's settings: as they are given, as the engine takes them, and how they differ.
--
-- Engines rewrite what they are given and mix it with the image's defaults, so inspection cannot tell that a setting
-- was dropped from the script. Each container therefore carries its settings in a label, without any `env_vars` value.

local engine = require "deploy.tools.docker"
local shared = require "deploy.containers.operations"
local words_of = require "deploy.commands.words"

local settings = {}

local FLAGS = {
  ports = "--publish",
  volumes = "--volume",
  mounts = "--mount",
  env_files = "--env-file",
  labels = "--label",
  restart_policy = "--restart",
  auto_remove = "--rm",
  privileged = "--privileged",
  hostname = "--hostname",
  entrypoint = "--entrypoint",
  user = "--user",
  cpus = "--cpus",
  memory = "--memory",
  dns = "--dns",
}
local OTHERS = { networks = true, env_vars = true, extra_args = true, command = true }
local MODES = [[^(host|none|bridge|default|private|pasta|slirp4netns|container|ns)(:|$)]]
local POLICIES = [[^(no|always|unless-stopped|on-failure(:[1-9]\d*)?)$]]
local FILES_DIGEST = "DEPLOY_ENV_FILES"
local LONGEST_ENV_LINE = 60000

--- Whether an item of `networks` is a way of networking, and not the name of a network.
---@param network string
---@return boolean
function settings.is_mode(network)
  return regex.test(MODES, network)
end

---@param value Secret
---@return boolean
local function fits_a_line(value)
  local text = secret.reveal(value)
  return #text <= LONGEST_ENV_LINE and not text:find("[\r\n]")
end

---@param args table
local function check(args)
  for name, value in pairs(args.env_vars or {}) do
    if name:find("[%s*]") or not fits_a_line(value) and not name:find("^[%a_][%w_]*$") then
      refuse(("%q in `env_vars` is not a variable name"):format(name))
    end
  end
  if args.restart_policy and not regex.test(POLICIES, args.restart_policy) then
    refuse("`restart_policy` must be no, always, unless-stopped, on-failure or on-failure:TRIES")
  end
  for _, network in ipairs(args.networks or {}) do
    if not network:find("^%w") then
      refuse(("%q in `networks` is not a network"):format(network))
    end
  end
  local mode = (args.networks or {})[1]
  for _, port in ipairs((mode == "host" or mode == "none") and args.ports or {}) do
    if mode == "none" or not port:gsub("/%l+$", ""):find("^([%d-]+):%1$") then
      refuse(
        ("the network mode %s publishes nothing, so %s in `ports` has no effect; leave one out"):format(mode, port)
      )
    end
  end
end

--- Checks the settings, gives each one form, and adds them as `args.wanted`.
---@param args table
function settings.prepare(args)
  shared.to_map(args, "env_vars", true)
  shared.to_map(args, "labels")
  for _, key in ipairs { "ports", "volumes", "mounts", "env_files", "dns", "networks", "command", "extra_args" } do
    args[key] = args[key] and words_of(args[key], key)
  end
  for _, key in ipairs { "ports", "volumes", "mounts" } do
    table.sort(args[key] or {})
  end
  check(args)
  args.wanted = {}
  for key in pairs(merge(FLAGS, OTHERS)) do
    local value = args[key]
    local is_empty = type(value) == "table" and not next(value)
    args.wanted[key] = type(value) == "number" and tostring(value) or not is_empty and value or nil
  end
end

--- `args` with a digest of `env_files` among the variables. In the label, it would show in the process list.
---@param args table
---@param files Node[]
---@return table
function settings.with_files(args, files)
  local digests = {}
  for index, file in ipairs(files) do
    digests[index] = tostring(secret.reveal(file.sha256))
  end
  local added = #files > 0 and { [FILES_DIGEST] = secret.wrap(hash.sha256(table.concat(digests))) } or nil
  return merge(args, { env_vars = added })
end

--- What goes in the label.
---@param args table
---@return table
function settings.record(args)
  local names = {}
  for name in pairs(args.env_vars or {}) do
    names[name] = true
  end
  return merge(args.wanted, { env_vars = next(names) and names })
end

---@param value any
---@return any
local function shown(value)
  return type(value) == "table" and json.encode(value) or value or "none"
end

--- Ports or volumes without the defaults and the last slashes that inspection leaves out.
---@param list string[]
---@return string
local function plainly(list)
  local items = {}
  for index, item in ipairs(list) do
    items[index] = item:gsub("/tcp$", ""):gsub(":rw$", ""):gsub("([^:])/+:", "%1:"):gsub("([^:])/+$", "%1")
  end
  table.sort(items)
  return json.encode(items)
end

--- The settings of a container that something else made, as far as inspection shows them and `record` asks.
---@param container table
---@param record table
---@return table
local function adopted(container, record)
  local found = { labels = record.labels and {}, networks = record.networks, env_vars = record.env_vars }
  for key in pairs(record) do
    found[key] = found[key] or container.settings[key]
  end
  for _, key in ipairs { "ports", "volumes" } do
    found[key] = record[key] and plainly(record[key]) == plainly(found[key]) and record[key] or found[key]
  end
  for name in pairs(record.labels or {}) do
    found.labels[name] = container.labels[name]
  end
  local first = record.networks and record.networks[1]
  if first and settings.is_mode(first) and first ~= container.network_mode then
    found.networks = { container.network_mode }
  end
  return found
end

--- No value of `env_vars` and no digest of `env_files` is shown.
---@param args table
---@param record table
---@param container table
---@return table before
---@return table after
function settings.differences(args, record, container)
  local made, before, after = merge(container.made_with or adopted(container, record)), {}, {}
  -- These can be changed on a container after it was made.
  made.restart_policy = record.restart_policy and container.settings.restart_policy or made.restart_policy
  for _, network in ipairs(record.networks or {}) do
    if not settings.is_mode(network) and not container.networks[network] then
      before["networks." .. network], after["networks." .. network] = "none", "connected"
    end
  end
  for key in pairs(merge(made, record)) do
    if key ~= "env_vars" and shown(made[key]) ~= shown(record[key]) then
      before[key], after[key] = shown(made[key]), shown(record[key])
    end
  end
  for name in pairs(merge(made.env_vars, record.env_vars)) do
    local old, new = container.env[name], (args.env_vars or {})[name]
    if not old or not new or secret.reveal(old) ~= secret.reveal(new) then
      local key = name == FILES_DIGEST and "env_files.content" or "env_vars." .. name
      before[key], after[key] = old and "set" or "none", new and "new" or "none"
    end
  end
  return before, after
end

--- What follows `create --name NAME`, and the input and environment that carry `env_vars` past the process list.
---@param args table
---@param wanted table The settings to pass, in the form of `args.wanted`.
---@param record table
---@return string[] words
---@return Secret stdin
---@return table<string, Secret> env
function settings.create_words(args, wanted, record)
  local words, lines, env = { "--label=" .. engine.RECORD .. "=" .. json.encode(record) }, {}, {}
  for key, flag in pairs(FLAGS) do
    shared.add_option(words, flag, wanted[key])
  end
  shared.add_option(words, "--network", args.networks and args.networks[1])
  for name, value in pairs(args.env_vars or {}) do
    -- The engine's own environment is used only where a line cannot hold the value: PATH or HOME would mislead it.
    if fits_a_line(value) then
      lines[#lines + 1] = name .. "=" .. secret.reveal(value) .. "\n"
    else
      words[#words + 1], env[name] = "--env=" .. name, value
    end
  end
  shared.add_option(words, "--env-file", #lines > 0 and "/dev/stdin")
  for _, part in ipairs { args.extra_args or {}, { args.image }, args.command or {} } do
    table.move(part, 1, #part, #words + 1, words)
  end
  return words, secret.wrap(table.concat(lines)), env
end

return settings
