return ansible.module {
  summary = "Keep a signing key among those that rpm trusts, or out of them.",
  differences = { "Every key of the file counts, not just the first, and it must hold each `fingerprint`." },
  args = {
    key = { "str", required = true },
    state = { "str", default = "present", choices = { "present", "absent" } },
    fingerprint = { "list" },
    validate_certs = { "bool", choices = { true } },
  },
  run = function(args, task)
    local is_id = regex.test("^(0[xX])?([0-9a-fA-F]{8})+$", args.key)
    if is_id and args.state == "present" then
      task:unsupported("a key's id with `state: present`", "give its file or URL")
    end
    task:call("dnf.key", {
      src = not is_id and args.key or nil,
      keyid = is_id and args.key or args.fingerprint,
      whole_file = true,
      present = args.state == "present",
    })
    return {}
  end,
}
