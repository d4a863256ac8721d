local openpgp = require "deploy.packages.openpgp"
local source = require "deploy.packages.source"

local IMPORT = [[file=$(mktemp) && trap 'rm -f "$file"' EXIT && cat >"$file" && rpm --import "$file"]]

local rpm_key = {}

--- For `expect`.
---@param fingerprint string
---@param package string?
---@return table
local function listed(fingerprint, package)
  return {
    trusted = function(keys)
      keys[fingerprint] = package
      return keys
    end,
  }
end

---@param key PublicKey
---@return Change
local function import(key)
  local fingerprint = key.fingerprints[1]
  return change.create {
    target = "key " .. fingerprint,
    run = { script = IMPORT, stdin = openpgp.keyring({ key }, true) },
    expect = listed(fingerprint, "gpg-pubkey-" .. fingerprint:sub(-8):lower()),
    stale = {},
  }
end

--- For an operation that observes `facts.rpm.keys` as `trusted`.
---@param fingerprint string
---@param package string The key's package.
---@return Change
function rpm_key.removal(fingerprint, package)
  local target = "key " .. fingerprint
  return change.delete { target = target, run = { "rpm", "-e", package }, expect = listed(fingerprint), stale = {} }
end

---@param args table
---@param seen table
---@return Resource[]
local function owns(args, seen)
  local keys, list = args.present and openpgp.keys(seen.text or "") or {}, {}
  for position, key in ipairs(args.keyid and not args.whole_file and openpgp.select(keys, args.keyid) or keys) do
    local id = key.fingerprints[1]
    local exists = seen.trusted[id] ~= nil
    list[position] =
      { kind = "rpm.key", id = id, label = "the key " .. id, exists = exists, args = { fingerprint = id } }
  end
  return list
end

---@param args table
---@param seen table
---@return PublicKey[]
local function named(args, seen)
  if args.src then
    local keys = openpgp.expect(args.src, source.text(args.src, seen.text), args.keyid)
    return args.whole_file and openpgp.expect(args.src, seen.text) or keys
  end
  local trusted = {}
  for fingerprint in pairs(seen.trusted) do
    trusted[#trusted + 1] = { fingerprints = { fingerprint }, bytes = "" }
  end
  return (openpgp.select(trusted, args.keyid))
end

--- The operation that imports a key into rpm's database.
---@param example string
---@return Operation
function rpm_key.operation(example)
  return operation {
    summary = "Keep a signing key among those that rpm trusts, or out of them.",
    details = "It is fetched in every run to learn its fingerprint.",
    example = example,
    subject = "src",
    args = {
      src = { "path", doc = "A URL, or a path on the host. A removal can go by `keyid` alone." },
      keyid = { "list", doc = "Fingerprints. Only these keys are taken, and each must be there." },
      whole_file = { "boolean", default = false, doc = "With `keyid`, take the file's other keys too." },
      present = { "boolean", default = true, doc = "false removes it." },
    },
    prepare = function(args)
      args.keyid = openpgp.ids(args.keyid)
      if not (args.src or args.keyid and not args.present) then
        refuse("it needs `src`; or for a removal, `keyid`")
      end
    end,
    observe = function(args)
      return { text = args.src and source.fact(args.src), trusted = facts.rpm.keys() }
    end,
    owns = owns,
    plan = function(args, seen)
      local changes = {}
      for _, key in ipairs(named(args, seen)) do
        local package = seen.trusted[key.fingerprints[1]]
        if (package ~= nil) ~= args.present then
          changes[#changes + 1] = package and rpm_key.removal(key.fingerprints[1], package) or import(key)
        end
      end
      return changes, args.present and "rpm trusts it" or "rpm does not have it"
    end,
  }
end

return rpm_key
