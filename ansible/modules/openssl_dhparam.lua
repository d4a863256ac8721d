local attributes = require "ansible.modules._attributes"

return ansible.module {
  summary = "Keep Diffie-Hellman parameters for a TLS server.",
  collection = "community.crypto",
  differences = {
    "The host needs openssl. A file that holds a private key or a certificate is never replaced; the task fails.",
    "Parameters of the right size are kept without a test of their prime.",
    attributes.differences.label,
  },
  args = attributes.args {
    path = { "path", required = true },
    state = { "str", default = "present", choices = { "present", "absent" } },
    size = { "int", default = 4096 },
    return_content = { "bool", default = false },
    select_crypto_backend = { "str", choices = { "auto", "openssl" } },
    force = { "bool", choices = { false } },
    backup = { "bool", choices = { false } },
  },
  run = function(args, task)
    local fields = { filename = args.path, size = args.size }
    if args.state == "absent" then
      task:call("tls.dhparam", { path = args.path, present = false })
      return fields
    end
    local call = { path = args.path, bits = args.size, create_remote_dir = false }
    local left = task:call("tls.dhparam", attributes.of(args, task, call))
    fields.dhparams = args.return_content and function()
      return left.pem
    end or nil
    return fields
  end,
}
