local attributes = require "ansible.modules._attributes"
local editing = require "ansible.modules._editing"
local known_hosts = require "deploy.keys.known_hosts"

--- Whether a line that covers the host is the given one. Two hashes of its name count as the same.
---@param old KnownHost
---@param given KnownHost
---@param is_hashed boolean
---@return boolean
local function is_same(old, given, is_hashed)
  local has_names = is_hashed and old.names:find("^|1|") ~= nil or not is_hashed and old.names == given.names
  return has_names and old.marker == given.marker and old.key == given.key
end

--- The first line that has the host's key, or another of its type, and whether it is the given one.
---@param lines string[]
---@param name string
---@param given KnownHost
---@param is_hashed boolean
---@return integer?
---@return boolean?
local function find(lines, name, given, is_hashed)
  for index, line in ipairs(lines) do
    local old = known_hosts.parse(line)
    if old and known_hosts.covers(old, name) then
      local is_given = is_same(old, given, is_hashed)
      if is_given or not old.marker and old.type == given.type then
        return index, is_given
      end
    end
  end
end

---@param args table
---@param name string
---@param given KnownHost
---@return Rule
local function rule_of(args, name, given)
  local is_hashed, line = args.hash_host or given.names:find("^|1|") ~= nil, editing.ended(args.key)
  if args.hash_host then
    local key = table.concat(editing.words(given.rest), " ")
    line = known_hosts.line_for({ hashed = true, entry = name, path = args.path, marker = given.marker }, key) .. "\n"
  end
  return function(text)
    local lines = editing.lines(editing.as_text(text))
    local index, is_given = find(lines, name, given, is_hashed)
    if args.state == "present" and is_given or args.state == "absent" and not index then
      return nil
    elseif index then
      table.remove(lines, index)
    end
    local rest = table.concat(lines)
    return args.state == "absent" and rest or (rest ~= "" and editing.ended(rest) or "") .. line
  end
end

--- All the host's lines go, as with `ssh-keygen -R`, but for authorities and revoked keys.
---@param name string
---@return Rule
local function removal_of(name)
  return function(text)
    local lines, kept = editing.lines(text), {}
    for _, line in ipairs(lines) do
      local old = known_hosts.parse(line)
      kept[#kept + 1] = not (old and not old.marker and known_hosts.covers(old, name)) and editing.ended(line) or nil
    end
    return #kept < #lines and table.concat(kept) or nil
  end
end

return ansible.module {
  summary = "Keep a server's public key in a `known_hosts` file, or out of it.",
  differences = {
    "A key that goes after a last line without a newline is not joined to it.",
    "Removing all of a host's keys leaves no `known_hosts.old`.",
    "Comments above the first key in `key` are written with it, and do not make it a new key in every run.",
    "The host needs no `ssh-keygen`.",
  },
  args = {
    name = { "str", required = true, aliases = { "host" } },
    key = { "str" },
    state = { "str", default = "present", choices = { "present", "absent" } },
    path = { "path", default = "~/.ssh/known_hosts" },
    hash_host = { "bool", default = false },
  },
  run = function(args, task)
    local name, given, is_covered = args.name:lower(), nil, false
    for _, line in ipairs(editing.lines(args.key)) do
      local entry = known_hosts.parse(line)
      given, is_covered = given or entry, is_covered or entry ~= nil and known_hosts.covers(entry, name)
    end
    if (args.key or "") == "" and args.state == "present" then
      task:fail "`state: present` needs `key`"
    elseif (args.key or "") ~= "" and not (is_covered or given and args.hash_host) then
      task:fail(("`key` must be a line of a known_hosts file for %s, with that name first"):format(name))
    elseif given and args.hash_host and editing.trim(args.key):find("\n") then
      task:unsupported("`hash_host` with several lines in `key`", "give one key to each task")
    end
    local rule = given and rule_of(args, name, given) or removal_of(name)
    local left = editing.call(task, { path = args.path, create_remote_dir = false, follow = false }, rule)
    return attributes.fields(left, merge(args))
  end,
}
