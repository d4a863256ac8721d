local USUAL_BITS = { rsa = 4096, ecdsa = 256 }
local IF_OTHER = { never = "keep", partial_idempotence = "replace" }

return ansible.module {
  summary = "Keep an SSH key, and its public key beside it.",
  collection = "community.crypto",
  differences = {
    "A `mode` that opens the private key to all users is an error, and so is an RSA key of fewer than 2048 bits.",
    "A new `comment` is written only to the public key. Without one, that has no space at its end.",
  },
  args = {
    path = { "path", required = true },
    state = { "str", default = "present", choices = { "present", "absent" } },
    type = { "str", default = "rsa", choices = { "rsa", "ecdsa", "ed25519" } },
    size = { "int" },
    comment = { "str" },
    force = { "bool", default = false },
    regenerate = {
      "str",
      default = "partial_idempotence",
      choices = { "never", "fail", "partial_idempotence", "full_idempotence", "always" },
    },
    owner = { "str" },
    group = { "str" },
    mode = { "mode" },
    backend = { "str", choices = { "auto", "opensshbin" } },
    private_key_format = { "str", choices = { "auto" } },
  },
  run = function(args, task)
    local bits = USUAL_BITS[args.type] and (args.size or USUAL_BITS[args.type])
    local fields = { filename = args.path, type = args.type, size = bits or 256 }
    if args.state == "absent" then
      task:call("ssh.keypair", { path = args.path, present = false })
      return fields
    end
    local key = task:call("ssh.keypair", {
      path = args.path,
      type = args.type,
      bits = bits,
      comment = args.comment,
      -- Without a mode, a key keeps the one that it has.
      mode = args.mode or "o=",
      if_other = IF_OTHER[args.regenerate],
      force = args.regenerate == "full_idempotence",
      renew = args.force or args.regenerate == "always",
      force_backup = false,
      create_remote_dir = false,
    })
    for _, path in ipairs((args.owner or args.group or args.mode) and { args.path, args.path .. ".pub" } or {}) do
      task:call("files.file", { path = path, user = args.owner, group = args.group, mode = args.mode })
    end
    function fields.public_key()
      return key.public_key:match("^%S+ %S+")
    end
    function fields.fingerprint()
      return key.fingerprint
    end
    function fields.comment()
      return key.public_key:match("^%S+ %S+ ?(.*)")
    end
    return fields
  end,
}
