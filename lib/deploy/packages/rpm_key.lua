local openpgp = require "deploy.packages.openpgp"
local source = require "deploy.packages.source"

local IMPORT = [[file=$(mktemp) && trap 'rm -f "$file"' EXIT && cat >"$file" && rpm --import "$file"]]

---@param args table
---@param key PublicKey
---@param package string? The key's package, if rpm has it.
---@return Change
local function change_for(args, key, package)
  local fingerprint = key.fingerprints[1]
  local function listed(keys)
    keys[fingerprint] = args.present and "gpg-pubkey-" .. fingerprint:sub(-8):lower() or nil
    return keys
  end
  return change[args.present and "create" or "delete"] {
    target = "key " .. fingerprint,
    run = args.present and { script = IMPORT, stdin = openpgp.keyring({ key }, true) } or { "rpm", "-e", package },
    expect = { trusted = listed },
    stale = {},
  }
end

--- The operation that imports a key into rpm's database.
---@param example string
---@return Operation
return function(example)
  return operation {
    summary = "Keep a signing key among those that rpm trusts, or out of them.",
    details = "It is fetched in every run to learn its fingerprint.",
    example = example,
    subject = "src",
    args = {
      src = { "path", required = true, doc = "A URL, or a path on the host." },
      keyid = { "list", doc = "Fingerprints. Only these keys are taken, and each must be there." },
      present = { "boolean", default = true, doc = "false removes it." },
    },
    prepare = function(args)
      args.keyid = openpgp.ids(args.keyid)
    end,
    observe = function(args)
      return { text = source.fact(args.src), trusted = facts.rpm.keys() }
    end,
    plan = function(args, seen)
      local changes = {}
      for _, key in ipairs(openpgp.expect(args.src, source.text(args.src, seen.text), args.keyid)) do
        local package = seen.trusted[key.fingerprints[1]]
        changes[#changes + 1] = (package ~= nil) ~= args.present and change_for(args, key, package) or nil
      end
      return changes, args.present and "rpm trusts it" or "rpm does not have it"
    end,
  }
end
