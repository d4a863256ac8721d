local edit = require "deploy.files.edit"
local encoding = require "deploy.files.encoding"
local folder = require "operations.ssh._folder"
local ip = require "deploy.network.ip"
local known_hosts = require "deploy.keys.known_hosts"
local owner = require "deploy.files.owner"
local paths = require "deploy.files.paths"
local read_keys = require "deploy.accounts.public_keys"
local resources = require "deploy.files.resources"

local FOR_ALL_USERS = "/etc/ssh/ssh_known_hosts"

--- The name as ssh looks it up.
---@param args table
---@return string
local function entry_name(args)
  local name = ip.canonical(args.host) or args.host:lower()
  if not ip.canonical(name) and not name:find("^[%w_.*?][%w_.*?-]*$") then
    refuse("`host` is one name, address or pattern such as *.example.org; give a port as `port`")
  elseif args.port < 1 or args.port > 65535 then
    refuse("`port` must be from 1 to 65535")
  elseif args.hashed and name:find("[*?]") then
    refuse("a pattern cannot be hashed, since ssh would never match it; leave out `hashed`")
  end
  return args.port == 22 and name or ("[%s]:%d"):format(name, args.port)
end

--- The items of `public_keys`, without the host's own name before a key, where ssh-keyscan prints it.
---@param args table
---@return string[]
local function without_name(args)
  local items = {}
  for index, item in ipairs(args.public_keys or {}) do
    items[index] = regex.replace(("(?im)^%s[ \t]+"):format(regex.escape(args.entry)), tostring(item), "")
  end
  return items
end

---@param args table
---@param user table|false|nil
---@return string|false|nil
local function file_path(args, user)
  return args.path or not args.user and FOR_ALL_USERS or user and paths.join(user.home, ".ssh/known_hosts")
end

--- A key that takes the place of another is the block's only if that one was.
---@param args table
---@param seen table
---@return Resource[]|false
local function owns(args, seen)
  if not (args.present and seen.file) then
    return false
  end
  local path, parts = seen.file.path, {}
  local found = known_hosts.find(((seen.file.content or ""):gsub("^\u{FEFF}", "")), args)
  local stem = table.concat({ path, args.marker or "", args.entry, "" }, "\0")
  for index, key in ipairs(args.keys) do
    local kind, is_there, old = key:match("%S+"), false, nil
    for _, entry in ipairs(found) do
      is_there = is_there or entry.key == key
      old = not args.marker and entry.type == kind and not args.wanted[entry.key] and entry.key or old
    end
    parts[index] = {
      kind = "ssh.known_host",
      id = stem .. key,
      label = ("the %s key in %s for %s"):format(kind, path, args.host),
      exists = is_there or old,
      replaces = not is_there and old and stem .. old,
      args = { path = path, entry = args.entry, marker = args.marker, key = key },
    }
  end
  return resources.parts(seen.file, parts)
end

local entries = operation {
  observe = function(args, seen)
    return edit.observe(args.path, args, seen)
  end,
  plan = function(args, seen)
    -- Every user's ssh must be able to read the file that is for all.
    local is_new = args.path == FOR_ALL_USERS and not seen.at.target.type
    return edit.plan(args.path, merge({ mode = is_new and "644" or nil }, args), seen, function(bytes)
      return encoding.keep(args.path, bytes, function(text)
        return known_hosts.edit(text, args)
      end)
    end)
  end,
}

return operation {
  summary = "Keep a server's public keys in a `known_hosts` file, or out of it, and leave the other lines.",
  details = "Another key of the same type for that name and port is replaced; keys of other types stay. Hashed entries "
    .. "are recognised. Where a line names other hosts too, it stays for them, and a pattern is changed only by a call "
    .. "with that pattern. Lines with a marker are changed only by a call with that `marker`. "
    .. "A key that the file revokes is an error.",
  example = [[ssh.known_host { host = "git.example.org", port = 2222,
  public_keys = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIDkYp1zrM0VxIYzNqs6BpXCWVPSlM2RBxdfXsMbhLJq9" }]],
  subject = "host",
  args = {
    host = { "string", required = true, doc = "The server's name or address, or a pattern with `*` and `?`." },
    port = { "integer", default = 22, doc = "Its port." },
    public_keys = { "list", doc = "Its keys, as in a .pub file, or files of them on the controller." },
    marker = { "string", choices = { "cert-authority", "revoked" }, doc = "The keys sign host keys, or are revoked." },
    hashed = { "boolean", doc = "Whether the name is hashed. By default a new one is not, and either form is kept." },
    delete_keys = { "boolean", default = false, doc = "Remove its other keys, of whatever type." },
    present = { "boolean", default = true, doc = "false removes these keys; without `public_keys`, all its keys." },
    user = { "string", doc = "Whose file it is." },
    path = {
      "path",
      doc = "The file. By default `.ssh/known_hosts` in the home of `user`, or " .. FOR_ALL_USERS .. ".",
    },
    group = owner.args.group,
    mode = { "mode", doc = 'Such as "644".' },
  },
  prepare = function(args)
    args.entry, args.keys, args.wanted, args.types = entry_name(args), {}, {}, {}
    for index, key in ipairs(read_keys(without_name(args), "public_keys")) do
      if key.options ~= "" then
        refuse("a key in `public_keys` has options, which only `authorized_keys` takes; for a marker, set `marker`")
      end
      args.keys[index], args.wanted[key.key], args.types[key.key:match("%S+")] = key.key, true, true
    end
    if not args.keys[1] and (args.present or args.public_keys) then
      refuse("`public_keys` must hold a key, such as that in the server's /etc/ssh/ssh_host_ed25519_key.pub")
    elseif args.delete_keys and not args.present then
      refuse("`delete_keys` keeps only `public_keys`, so it cannot go with `present = false`")
    end
  end,
  observe = function(args, seen)
    local path = file_path(args, seen.user)
    return {
      user = args.user and facts.server.user(args.user),
      file = path and fs.lookup(path, { follow = true, detail = "content" }),
    }
  end,
  owns = owns,
  steps = function(args, seen)
    if args.user and not seen.user then
      local why = ("the user %s does not exist"):format(args.user)
      return args.present and missing(why) or nil, why
    elseif args.present and args.user and not args.path and (seen.file.missing_parents or {})[2] then
      missing(("%s, the home of %s, does not exist"):format(seen.user.home, args.user))
    end
    args = folder.with_group(merge(args, { path = file_path(args, seen.user) }), seen.file, seen.user)
    return args.present and { step(folder.operation, args), step(entries, args) } or step(entries, args)
  end,
}
