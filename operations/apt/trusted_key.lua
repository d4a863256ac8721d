local edit = require "deploy.files.edit"
local keyrings = require "operations.apt._keyrings"
local keyserver = require "operations.apt._keyserver"
local openpgp = require "deploy.packages.openpgp"
local source = require "deploy.packages.source"

local MAIN, FOLDER = "/etc/apt/trusted.gpg", "/etc/apt/trusted.gpg.d"

--- The keys of the keyrings that count.
---@param seen table
---@return PublicKey[]
local function held(seen)
  local all, texts = {}, { seen.at.target.content or "" }
  for _, file in ipairs(seen.folder and seen.folder.entries or {}) do
    texts[#texts + 1] = regex.test([[^[^/]+\.(gpg|asc)$]], file.path) and file.content or nil
  end
  for _, text in ipairs(texts) do
    local keys = openpgp.keys(text) or {}
    table.move(keys, 1, #keys, #all + 1, all)
  end
  return all
end

---@param keys PublicKey[]
---@param id string
---@return boolean
local function has(keys, id)
  return openpgp.select(keys, { id })[1] ~= nil
end

--- The keys of the source, and the id of the one that decides.
---@param args table
---@param seen table
---@return PublicKey[]
---@return string
local function offered(args, seen)
  local name, text = args.src or "`content`", args.content or source.text(args.src, seen.source)
  local named = openpgp.expect(name, text, args.keyid and { args.keyid })
  return args.keyserver and named or openpgp.expect(name, text), args.keyid or named[1].fingerprints[1]
end

local add = operation {
  observe = function(args, seen)
    local observed = edit.observe(args.path, {}, seen)
    observed.folder = not args.keyring and fs.lookup(FOLDER, { follow = true, detail = "content", tree = true })
    observed.apt_key = not args.keyring and fs.lookup("/usr/bin/apt-key")
    local is_open = not args.keyid or seen.at and seen.at.target and not has(held(seen), args.keyid)
    observed.source = args.src and is_open and source.fact(args.src)
    return observed
  end,
  plan = function(args, seen)
    if has(held(seen), args.keyid or select(2, offered(args, seen))) then
      return nil, "apt has the key"
    elseif not (args.src or args.content) then
      refuse(("apt lacks the key %s; give `src`, `content` or `keyserver`"):format(args.keyid))
    elseif seen.apt_key and not seen.apt_key.type then
      refuse(("an apt without apt-key does not read %s; give a `keyring` in %s"):format(MAIN, FOLDER))
    end
    local access = { mode = not seen.at.target.type and "644" or nil, create_remote_dir = true }
    return edit.plan(args.path, access, seen, function(text)
      local keys = text == "" and {} or openpgp.keys(text) or refuse(args.path .. " is no keyring that apt can read")
      for _, key in ipairs((offered(args, seen))) do
        keys[#keys + 1] = not has(keys, key.fingerprints[1]) and key or nil
      end
      return openpgp.keyring(keys, args.path:find("%.asc$") ~= nil)
    end)
  end,
}

return operation {
  summary = "Keep a key in a keyring that holds others too, as `apt-key` did, or out of it.",
  details = "Prefer `apt.key`, whose key only the sources that name it may use. If the key is lacking, all the keys "
    .. "of its file are added. With `keyid`, nothing is fetched for a key that is there. The host needs no gpg.",
  example = [[apt.trusted_key { src = "https://example.org/key.asc", keyring = "/etc/apt/trusted.gpg.d/all.gpg" }]],
  subject = function(args)
    return args.keyid or args.src or args.keyring or "a key"
  end,
  args = {
    src = { "path", doc = "A URL, or a path on the host. It may be armored or binary." },
    content = { "string", doc = "The key itself, in place of `src`." },
    keyserver = { "string", doc = "Fetch `keyid` from here, in place of `src`." },
    keyid = { "string", doc = "The key's fingerprint or id. By default that of the first in the file." },
    keyring = {
      "path",
      doc = "By default `/etc/apt/trusted.gpg`, which needs apt 2; a key in `/etc/apt/trusted.gpg.d` then counts too.",
    },
    present = { "boolean", default = true, doc = "false removes it, and a keyring that is left empty." },
  },
  prepare = function(args)
    args.keyid, args.path = args.keyid and assert(openpgp.ids { args.keyid })[1], args.keyring or MAIN
    if args.src and args.content or args.keyserver and (args.src or args.content) then
      refuse("give only one of `src`, `content` and `keyserver`")
    elseif not (args.keyid or args.src or args.content) then
      refuse("apt.trusted_key needs `src`, `content` or `keyid`")
    end
    args.src = args.keyserver and keyserver(args.keyserver, args.keyid) or args.src
  end,
  observe = function(args)
    return { source = not (args.present or args.keyid) and args.src and source.fact(args.src) }
  end,
  steps = function(args, seen)
    if args.present then
      return step(add, args)
    end
    local id = args.keyid or select(2, offered(args, seen))
    return step(keyrings, { places = args.keyring and { args.keyring } or { MAIN, FOLDER }, keyid = { id } })
  end,
}
