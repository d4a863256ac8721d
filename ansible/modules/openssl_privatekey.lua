local TYPES = { RSA = "rsa", ECC = "ecdsa", Ed25519 = "ed25519" }
local CURVES = { secp256r1 = 256, secp384r1 = 384, secp521r1 = 521 }

return ansible.module {
  summary = "Keep a private key for TLS.",
  collection = "community.crypto",
  differences = {
    "The host needs openssl. An RSA key has at least 2048 bits, and a `mode` that gives others anything fails.",
    "A key that is replaced is moved aside, and not lost.",
    "The result has no `fingerprint`.",
  },
  args = {
    path = { "path", required = true },
    state = { "str", default = "present", choices = { "present", "absent" } },
    type = { "str", default = "RSA", choices = { "RSA", "ECC", "Ed25519" } },
    size = { "int", default = 4096 },
    curve = { "str", choices = { "secp256r1", "secp384r1", "secp521r1" } },
    regenerate = { "str", default = "full_idempotence", choices = { "full_idempotence", "fail" } },
    force = { "bool", choices = { false } },
    owner = { "str" },
    group = { "str" },
    mode = { "mode", default = "0600" },
  },
  run = function(args, task)
    if args.state == "absent" then
      task:call("tls.key", { path = args.path, present = false })
      return { filename = args.path }
    elseif args.type == "ECC" and not args.curve then
      task:fail("`type: ECC` needs `curve`")
    end
    task:call("tls.key", {
      path = args.path,
      type = TYPES[args.type],
      bits = args.type == "RSA" and args.size or args.type == "ECC" and CURVES[args.curve] or nil,
      traditional = true,
      force = args.regenerate == "full_idempotence",
      create_remote_dir = false,
      user = args.owner,
      group = args.group,
      mode = args.mode,
    })
    local curve = args.type == "ECC" and args.curve or nil
    return { filename = args.path, type = args.type, size = args.size, curve = curve }
  end,
}
