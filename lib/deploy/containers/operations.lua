-- What the container operations share.

local engine = require "deploy.tools.docker"

local shared = {}

---@param own table<string, Argument>
---@return table<string, Argument>
function shared.args(own)
  return merge({ engine = { "string", choices = engine.argument.choices, doc = engine.argument.doc } }, own)
end

---@param args table
---@param key string
function shared.check_name(args, key)
  if not args[key]:find("^%w[%w_.-]*$") then
    refuse(("`%s` must start with a letter or digit, and have only those, `_`, `.` and `-`"):format(key))
  end
end

---@param image string
function shared.check_image(image)
  if not image:find("^[%w%[][%w_.:/@%[%]-]*$") then
    refuse(('%q is no image; write it as "registry.example/app:1.2"'):format(image))
  end
end

--- `nginx` and `docker.io/library/nginx:latest` are one image.
---@param image string
---@return string
local function canonical(image)
  image = image:gsub("^docker%.io/", ""):gsub("^library/", "")
  return image:find(":[^/]*$") and image or image .. ":latest"
end

--- The `expect` after which these names are this image's, or with false none's.
---@param args table
---@param names string[]
---@param value table|false
---@return table
function shared.naming(args, names, value)
  local named, spellings = {}, {}
  for _, name in ipairs(names) do
    named[canonical(name)] = true
    for _, start in ipairs { "", "library/", "docker.io/", "docker.io/library/" } do
      spellings[#spellings + 1] = start .. canonical(name)
      spellings[#spellings + 1] = start .. canonical(name):gsub(":latest$", "")
    end
  end
  local function update(old, image, name)
    if named[canonical(image)] and (not name or not args.engine or name == args.engine) then
      return value
    end
    return old
  end
  return { [facts.docker.image] = { about = spellings, update = update } }
end

shared.server = { "string", default = "docker.io", doc = "The registry's name, with any port." }

---@param args table
function shared.check_server(args)
  args.server = engine.registry(args.server)
  if not args.server:find("^[%w%[][%w_.:%[%]-]*$") then
    refuse(('%q is no registry; write it as "registry.example:5000"'):format(args.server))
  end
end

--- For `stale`. A first login makes the folder too.
---@return Fact
function shared.logins_folder()
  return fs.lookup(engine.LOGINS:match("^(.*)/"), { follow = true, tree = true })
end

--- A command that changes the file of logins. Docker does not read the variable, and uses that file anyway.
---@param args table
---@param ... string
---@return Command
function shared.with_logins(args, ...)
  local script = ('REGISTRY_AUTH_FILE=%s; export REGISTRY_AUTH_FILE; exec "$engine" "$@"'):format(engine.LOGINS)
  return engine.script(args.engine, script, ...)
end

--- Makes `args[key]`, a map or a list of `NAME=value`, a map of text.
---@param args table
---@param key string
---@param secrets boolean? Whether values may be secrets.
function shared.to_map(args, key, secrets)
  local map = {}
  for name, value in pairs(type(args[key]) == "table" and args[key] or { args[key] }) do
    local text = secret.reveal(value)
    if type(name) == "number" and secret.is(value) and not text:find("=", 1, true) then
      text = secret.reveal(value, ("SECRET_%d=stand-in"):format(name))
    end
    if secret.is(value) and not secrets then
      refuse(("`%s` cannot hold a secret, which would show in the process list"):format(key))
    elseif type(name) == "number" and type(text) == "string" then
      name, text = text:match("^([^=]+)=(.*)$")
    end
    if type(name) ~= "string" or not name:find("^[^=%s%c#][^=%c]*$") or type(text) == "table" then
      refuse(('`%s` must be as { NAME = "value" } or { "NAME=value" }'):format(key))
    elseif tostring(text):find("\0", 1, true) or not utf8.len(tostring(text)) then
      refuse(("%s in `%s` must be UTF-8 text without a NUL byte"):format(name, key))
    end
    map[name] = secrets and secret.wrap(tostring(text)) or tostring(text)
  end
  args[key] = args[key] and map
end

--- Adds `--flag=value` for a value, each item of a list or each entry of a map; and `--flag` for true.
---@param words string[]
---@param flag string
---@param value any
function shared.add_option(words, flag, value)
  for key, item in pairs(type(value) == "table" and value or { value or nil }) do
    local entry = type(key) == "string" and key .. "=" or ""
    words[#words + 1] = item == true and flag or flag .. "=" .. entry .. item
  end
end

--- One line of shell text for `engine.script`.
---@param ... string|string[]
---@return string
function shared.line(...)
  local words = { '"$engine"' }
  for _, part in ipairs { ... } do
    for _, word in ipairs(type(part) == "table" and part or { part }) do
      words[#words + 1] = quote(tostring(word))
    end
  end
  return table.concat(words, " ")
end

--- The given settings that differ. Of a map, only the given entries count.
---@param flags table<string, string> Its keys name the settings.
---@param current table
---@param args table
---@return table before
---@return table after
function shared.differences(flags, current, args)
  local before, after = {}, {}
  for name in pairs(flags) do
    local is_map = type(args[name]) == "table"
    for key, value in pairs(is_map and args[name] or { [name] = args[name] }) do
      local held = (is_map and (current[name] or {}) or current)[key]
      if value ~= (held or false) then
        key = is_map and name .. "." .. key or key
        before[key], after[key] = held or "none", value
      end
    end
  end
  return before, after
end

--- For `expect`: edits a fact's map for every reading of the same engine.
---@param args table
---@param edit fun(map: table)
---@return function
function shared.editing(args, edit)
  return function(map, name)
    if not name or not args.engine or name == args.engine then
      edit(map)
    end
    return map
  end
end

--- Observed as `place` for `shared.resource`.
---@param args table
---@return table
function shared.place(args)
  return { docker = not args.engine and facts.server.which "docker" or nil, home = facts.server.home() }
end

--- What a call owns, for `owns`. All users share Docker's containers, and each has their own of Podman.
---@param kind "container"|"network"|"volume"
---@param args table
---@param seen table
---@return Resource
function shared.resource(kind, args, seen)
  local name, program = args[kind], args.engine or seen.place.docker and "docker" or "podman"
  local found, is_data = seen[kind .. "s"][name], kind == "volume"
  return {
    kind = is_data and "data" or "docker." .. kind,
    id = table.concat(
      { program == "docker" and program or "podman in " .. tostring(seen.place.home), kind, name },
      " "
    ),
    label = ("the %s %s"):format(kind, name),
    exists = found ~= nil,
    args = not is_data and { [kind] = name, engine = program } or nil,
    found = found and found.id and { id = found.id },
  }
end

--- For a removal: the facts of an engine, unless that has been uninstalled with all it had.
---@param args table
---@param seen table
---@return table
function shared.observe_if_installed(args, seen)
  local name = args.engine or "docker"
  return {
    program = facts.server.which(name),
    containers = seen.program and facts.docker.containers(name),
    networks = seen.program and facts.docker.networks(name),
  }
end

--- The names of the containers for which `uses` holds.
---@param containers table<string, table>
---@param uses fun(container: table): any
---@return string[]
function shared.users(containers, uses)
  local names = {}
  for name, container in pairs(containers) do
    names[#names + 1] = uses(container) and name or nil
  end
  return names
end

--- The names of the containers that mount a volume.
---@param containers table<string, table>
---@param volume string
---@return string[]
function shared.volume_users(containers, volume)
  return shared.users(containers, function(container)
    return (" " .. table.concat(container.volumes, " ") .. " "):find(" " .. volume .. " ", 1, true)
  end)
end

--- Stops a container in its own time, then removes it. Its volumes stay.
---@param args table
---@param name string
---@param reason string?
---@return Change
function shared.remove_container(args, name, reason)
  -- One with `auto_remove` goes as it stops.
  local script = [["$engine" stop "$1" >/dev/null 2>&1
"$engine" rm --force "$1" || ! "$engine" container inspect "$1" >/dev/null 2>&1]]
  local forget = shared.editing(args, function(containers)
    containers[name] = nil
  end)
  return change.delete {
    target = name,
    reason = reason,
    run = engine.script(args.engine, script, name),
    expect = { [facts.docker.containers] = forget },
    stale = {},
  }
end

return shared
