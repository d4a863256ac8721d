-- The changes that `docker.container` makes.

local engine = require "deploy.tools.docker"
local recheck = require "deploy.services.recheck"
local settings = require "operations.docker._settings"
local shared = require "deploy.containers.operations"
local with_anonymous_volumes = require "operations.docker._anonymous_volumes"

local container = {}

-- `cat` gives the engine a pipe of the acting user's own, which it may open again as /dev/stdin.
local CREATE = [[
cat | "$engine" create --name "$new" "$@" || exit
{ $connect; } || { "$engine" rm "$new"; exit 1; }
]]

-- The new container is made before the old one stops, and the old one comes back if the new one does not start.
local REPLACE = [[
new=$name.deploy-new old=$name.deploy-old
"$engine" rm --force "$new" "$old" >/dev/null 2>&1
$create
"$engine" stop "$name" >/dev/null 2>&1
"$engine" rename "$name" "$old" 2>/dev/null
if "$engine" rename "$new" "$name"; then
  new=$name
  if $start; then "$engine" rm --force "$old" 2>/dev/null; exit 0; fi
fi
"$engine" rm --force "$new"
"$engine" rename "$old" "$name"
$restore
exit 1]]

--- The names of the volumes in `volumes` and `mounts`.
---@param args table
---@return string[]
local function volume_names(args)
  local names = json.list()
  for _, volume in ipairs(args.volumes or {}) do
    names[#names + 1] = volume:match("^(%w[%w_.-]*):")
  end
  for _, mount in ipairs(args.mounts or {}) do
    local source = regex.match([[(?:^|,)(?:source|src)=(\w[\w.-]*)(?:,|$)]], mount)
    names[#names + 1] = source and source[1]
  end
  return names
end

---@param args table
---@param record table
---@param image table
---@return table
local function expect(args, record, image)
  local made = {
    id = unknown(),
    state = args.start and "running" or "created",
    image = args.image,
    image_id = image.id,
    made_with = record,
    settings = { restart_policy = args.restart_policy or "no" },
    labels = merge(args.labels),
    env = merge(args.env_vars),
    networks = {},
    volumes = volume_names(args),
  }
  for _, network in ipairs(args.networks or {}) do
    made.networks[network] = { address = unknown(), aliases = {} }
  end
  return {
    [facts.docker.containers] = shared.editing(args, function(containers)
      containers[args.container] = made
    end),
    [facts.docker.volumes] = shared.editing(args, function(volumes)
      for _, name in ipairs(made.volumes) do
        volumes[name] = volumes[name] or { driver = "local", labels = {}, options = {} }
      end
    end),
  }
end

---@param args table
---@param record table
---@param old table?
---@return Command
local function create_command(args, record, old)
  local connect, start = { "true" }, shared.line("start", args.container)
  for index = 2, #(args.networks or {}) do
    connect[index] = shared.line("network", "connect", args.networks[index]) .. ' "$new"'
  end
  local parts = { connect = table.concat(connect, " && "), start = args.start and start or "true" }
  parts.create, parts.restore = CREATE:gsub("%$(%a+)", parts), old and old.state == "running" and start or ""
  local script = old and REPLACE:gsub("%$(%a+)", parts) or "new=$name\n" .. parts.create .. parts.start
  local wanted = with_anonymous_volumes(args.wanted, old and old.anonymous_volumes or {})
  local words, stdin, env = settings.create_words(args, wanted, record)
  local command = engine.script(args.engine, "name=$1; shift\n" .. script, args.container, table.unpack(words))
  command.stdin, command.env = stdin, env
  return command
end

--- Creates or replaces it, if need be.
---@param args table
---@param seen table
---@return Change?
function container.make(args, seen)
  local old = seen.containers[args.container]
  local image = seen.image or missing(("the image %s is absent"):format(args.image))
  args = settings.with_files(args, seen.env_files)
  local record = settings.record(args)
  local fields = { target = args.container, after = { image = args.image }, stale = { everything } }
  if old then
    fields.before, fields.after = settings.differences(args, record, old)
    if old.image_id ~= image.id then
      local is_known = not is_unknown(image.id) and not is_unknown(old.image_id)
      fields.maybe = not is_known and not next(fields.after) and "only the pull tells whether the image is another"
      fields.before.image = old.image .. (is_known and " " .. old.image_id:sub(1, 12) or "")
      fields.after.image = args.image .. (is_known and " " .. image.id:sub(1, 12) or "")
    end
    if not next(fields.after) and not args.force then
      return nil
    end
  end
  for _, network in ipairs(args.networks or {}) do
    if not settings.is_mode(network) and not seen.networks[network] then
      missing(("the network %s does not exist"):format(network))
    end
  end
  fields.run, fields.expect = create_command(args, record, old), expect(args, record, image)
  if old and not next(fields.after) then
    fields.target, fields.before, fields.after, fields.surely = "recreate " .. args.container, nil, nil, true
    return change.run(fields)
  end
  return change[old and "replace" or "create"](fields)
end

--- Starts or stops it, if need be.
---@param args table
---@param old table
---@return Change?
function container.switch(args, old)
  local is_up = old.state == "running" or old.state == "restarting" or old.state == "paused"
  local verb = not args.start and is_up and "stop"
    or args.start and old.state == "paused" and "unpause"
    or args.start and old.state ~= "running" and "start"
  if not verb then
    return nil
  end
  local state = args.start and "running" or "exited"
  local run = { engine.command(args.engine, { verb, args.container }) }
  if verb == "stop" and old.state == "paused" then
    table.insert(run, 1, engine.command(args.engine, { "unpause", args.container }))
  end
  local becomes = shared.editing(args, function(containers)
    containers[args.container] = merge(containers[args.container] or old, { state = state })
  end)
  return change.update {
    target = args.container,
    before = { state = old.state },
    after = { state = state },
    run = run,
    expect = { [facts.docker.containers] = becomes },
    stale = { everything },
  }
end

---@param args table
---@return Change
function container.restart(args)
  local run = engine.command(args.engine, { "restart", args.container })
  local target, reason =
    "restart " .. args.container, args.restarted and "a restart was asked for" or recheck.RESTART_REASON
  return change.run { target = target, reason = reason, run = run, stale = { everything }, surely = true }
end

return container
