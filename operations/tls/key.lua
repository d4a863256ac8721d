local private_key = require "deploy.keys.private_key"

local OPTIONS =
  { rsa = "RSA -pkeyopt rsa_keygen_bits:", ecdsa = "EC -pkeyopt ec_paramgen_curve:P-", ed25519 = "ED25519" }

---@type KeyTool
local tool = {
  program = "openssl",
  usual_type = "ecdsa",
  fact = function(path)
    return facts.tls.key(path)
  end,
  command = function(kind, bits, args)
    local line = "openssl genpkey -algorithm " .. OPTIONS[kind] .. (bits or "")
    if args.traditional and kind ~= "ed25519" then
      return { script = ("%s -out made && openssl pkey -traditional -in made -out new"):format(line), label = line }
    end
    return { script = line .. " -out new", label = line }
  end,
}

return operation {
  summary = "Keep a private key for TLS, which is made on the host and never leaves it.",
  details = "It is in PEM, with no passphrase. A key that is there is kept: one of another `type` or size, or a "
    .. "damaged file, is an error unless `force` is set. Other users never get to read it, and lose that right on "
    .. "a key that is there. The host needs openssl.",
  example = [[tls.key { path = "/etc/ssl/private/site.key" }]],
  subject = "path",
  args = private_key.args(tool, {
    mode = { "mode", doc = 'By default "600", or "640" with `group`. It may give others nothing.' },
    traditional = { "boolean", default = false, doc = "Write a new rsa or ecdsa key in its own form, not PKCS #8." },
  }),
  prepare = private_key.check,
  observe = function(args, seen)
    return private_key.observe(tool, args, seen)
  end,
  owns = private_key.owns,
  plan = function(args, seen)
    return private_key.plan(tool, args, seen)
  end,
}
