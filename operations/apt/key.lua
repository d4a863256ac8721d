local keyrings = require "operations.apt._keyrings"
local keyserver = require "operations.apt._keyserver"
local openpgp = require "deploy.packages.openpgp"
local source = require "deploy.packages.source"

local ADVICE = "give each key its own `dest`"

---@param args table
---@return string[]
local function sources(args)
  if args.src then
    return { args.src }
  end
  local urls = {}
  for position, id in ipairs(args.keyid) do
    urls[position] = keyserver(args.keyserver, id)
  end
  return urls
end

---@param args table
---@return string?
local function default_name(args)
  if not args.src then
    return args.keyserver and "keyserver-" .. table.concat(args.keyid, "-"):lower()
  end
  local server, file = args.src:match("^%a+://([^/]*)"), args.src:match("[^/]*$"):gsub("%.asc$", ""):gsub("%.gpg$", "")
  local name = (server and server:gsub("^.*@", "") .. "-" or "") .. (file ~= "" and file or "key")
  return (name:lower():gsub("[^%w_.-]+", "_"))
end

--- With `keyid`, a keyring that holds just those keys needs no download.
---@param args table
---@param seen table
---@return boolean
local function is_settled(args, seen)
  local keys = args.keyid and openpgp.keys(seen.keyring or "")
  local _, others, lacking = openpgp.select(keys or {}, args.keyid or {})
  return keys and #others == 0 and not lacking or false
end

return operation {
  summary = "Keep a repository's signing key in a keyring, for a source's `signed_by`.",
  details = "Without `keyid` the key is fetched in every run, so a replaced key is followed. The host needs no gpg. "
    .. "For a key that every source may use, give a `dest` in `/etc/apt/trusted.gpg.d`.",
  example = [[apt.key { src = "https://download.docker.com/linux/debian/gpg", dest = "docker.gpg" }]],
  subject = "dest",
  args = {
    src = { "path", doc = "A URL, or a path on the host. It may be armored or binary." },
    keyserver = { "string", doc = "Fetch `keyid` from here, such as `hkps://keyserver.ubuntu.com`." },
    keyid = { "list", doc = "Fingerprints. Only these keys are taken, and each must be there." },
    dest = { "path", doc = "The keyring: a path, or a name in `/etc/apt/keyrings`. By default it follows `src`." },
    present = { "boolean", default = true, doc = "false removes the keyring, or with `keyid` those keys from any." },
  },
  prepare = function(args)
    args.keyid = openpgp.ids(args.keyid)
    if args.keyserver and (args.src or not args.keyid) then
      refuse("`keyserver` needs `keyid`, and cannot go with `src`")
    elseif not (args.src or args.keyserver or not args.present and (args.dest or args.keyid)) then
      refuse("apt.key needs `src` or `keyserver`; or for a removal, `dest` or `keyid`")
    end
    local dest = args.dest or default_name(args)
    dest = dest and (dest:sub(1, 1) == "/" and "" or "/etc/apt/keyrings/") .. dest
    args.dest = dest and dest .. (regex.test([[\.(gpg|asc)$]], dest) and "" or ".gpg")
  end,
  observe = function(args, seen)
    local observed = { keyring = args.present and facts.files.content(args.dest) }
    if args.present and not (args.keyid and (seen.keyring == nil or is_settled(args, seen))) then
      observed.sources = {}
      for position, src in ipairs(sources(args)) do
        observed.sources[position] = source.fact(src)
      end
    end
    return observed
  end,
  owns = "steps",
  steps = function(args, seen)
    if not args.present then
      return args.keyid and step(keyrings, args) or source.file(args.dest, false)
    elseif not seen.sources then
      return source.file(args.dest, seen.keyring, ADVICE, true)
    end
    local keys = {}
    for position, src in ipairs(sources(args)) do
      local ids = args.src and args.keyid or args.keyserver and { args.keyid[position] }
      local found = openpgp.expect(src, source.text(src, seen.sources[position]), ids)
      table.move(found, 1, #found, #keys + 1, keys)
    end
    return source.file(args.dest, openpgp.keyring(keys, args.dest:find("%.asc$") ~= nil), ADVICE, true)
  end,
}
