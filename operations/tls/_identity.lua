-- Whom a certificate or a signing request is for: its key, its names and its subject.
local ip = require "deploy.network.ip"
local paths = require "deploy.files.paths"

local identity = {}

local LONGEST_ATTRIBUTE, LONGEST_NAME = 64, 253
local LABEL = "[a-z0-9_](?:[a-z0-9_-]{0,61}[a-z0-9_])?"
-- Clients take a star only as the whole first label, and only before two more.
local HOST_NAME = ([[\A(?:\*\.%s\.)?(?:%s\.)*%s\z]]):format(LABEL, LABEL, LABEL)

---@param own table<string, Argument>
---@return table<string, Argument>
function identity.args(own)
  local args = paths.args(merge({
    names = { "list", doc = "Host names, wildcards such as `*.example.org`, and IP addresses, in any order." },
    common_name = { "string", doc = "The subject's CN. By default a new one has the first of `names`." },
    organization = { "string", doc = "The subject's O." },
    mode = { "mode", doc = 'Such as "644". A new file without one follows the umask.' },
    present = { "boolean", default = true, doc = "false removes the file." },
  }, own))
  args.force, args.force_backup, args.force_backup_dir = own.force, nil, nil
  return args
end

---@param given string
---@return string
local function canonical(given)
  local name = ip.canonical(given) or given:lower()
  if ip.canonical(given) or #name <= LONGEST_NAME and regex.test(HOST_NAME, name) and name:find("[^%d.][^.]*$") then
    return name
  end
  local advice = name:find("[\128-\255]") and "write it in its xn-- form"
    or name:find("*", 1, true) and "a wildcard is written as *.example.org"
    or "give each one alone, with no scheme, port, prefix or last dot"
  return refuse(("%q in `names` is neither a host name nor an IP address; %s"):format(given, advice))
end

--- Checks the arguments, gives `names` one spelling, and adds `subject` as facts give it and as openssl takes it.
---@param args table
function identity.prepare(args)
  local names, met = {}, {}
  for _, given in ipairs(args.names or {}) do
    local name = canonical(tostring(given))
    names[#names + 1], met[name] = not met[name] and name or nil, true
  end
  if args.key and args.key:find("\n") then
    refuse("`key` is the path of a private key on the host, and not its text")
  elseif not names[1] and not args.common_name then
    refuse("give the `names` by which clients reach it, or a `common_name` for an authority or a client")
  end
  local shown, option = {}, ""
  for _, part in ipairs { { "O", "organization" }, { "CN", "common_name", names[1] } } do
    local value = args[part[2]] or part[3]
    if value and (value == "" or value:find("%c") or (utf8.len(value) or math.huge) > LONGEST_ATTRIBUTE) then
      refuse(("give `%s` as one line of 1 to %d characters"):format(part[2], LONGEST_ATTRIBUTE))
    elseif value then
      shown[#shown + 1], option =
        part[1] .. "=" .. value, ("%s/%s=%s"):format(option, part[1], value:gsub("[\\/+]", "\\%0"))
    end
  end
  args.names, args.subject, args.subject_option = names, table.concat(shown, ", "), option
end

--- The line of openssl's settings that gives the names, or "".
---@param args table
---@return string
function identity.extension(args)
  local entries = {}
  for index, name in ipairs(args.names) do
    entries[index] = (ip.canonical(name) and "IP:" or "DNS:") .. name
  end
  return entries[1] and "subjectAltName = " .. table.concat(entries, ",") or ""
end

---@param names string[]
---@return string
local function sorted(names)
  local copy = { table.unpack(names) }
  table.sort(copy)
  return table.concat(copy, " ")
end

--- How a certificate or a request is for someone else.
---@param args table
---@param found table
---@param public_key any
---@return string?
function identity.difference(args, found, public_key)
  local subject = args.common_name and found.subject or found.subject:gsub("CN=.*", "")
  local wanted = args.common_name and args.subject or args.subject:gsub("CN=.*", "")
  return found.public_key ~= public_key and "it is for another key"
    or sorted(found.names) ~= sorted(args.names) and "its names differ"
    or (args.common_name or args.organization) and subject ~= wanted and "its subject differs"
    or nil
end

--- Shows in a change what a certificate or a request becomes: all of a new one, and of another what differs.
---@param made Change
---@param found table|false|nil
---@param wanted table
function identity.show(made, found, wanted)
  local before = {}
  for _, field in ipairs { "names", "subject", "issuer" } do
    local old, new = found and found[field] or nil, wanted[field]
    if field == "names" then
      old, new = old and sorted(old), sorted(new)
    end
    if (old or "") ~= (new or "") then
      before[field], made.after[field] = old, new
    end
  end
  made.before = next(before) and before or nil
end

return identity
