return ansible.module {
  summary = "Keep a signing key among those that apt trusts, or out of them.",
  differences = {
    "It needs neither gpg nor apt-key, and leaves no backup that ends in `~`. A `keyring` works with apt 3 too.",
    "A keyring that ends in `.asc` is armored, and one that is left empty is removed.",
    "A file that lacks the key `id` is refused before any of its keys is trusted.",
    "The result has none of `before`, `after`, `fp`, `id`, `key_id` and `short_id`.",
  },
  args = {
    id = { "str" },
    url = { "str" },
    data = { "str" },
    file = { "path" },
    keyserver = { "str" },
    keyring = { "path" },
    state = { "str", default = "present", choices = { "present", "absent" } },
    validate_certs = { "bool", choices = { true } },
  },
  run = function(args, task)
    if args.url and args.file then
      task:fail "only one of `url` and `file` can be given"
    end
    task:call("apt.trusted_key", {
      src = args.url or args.file,
      content = args.data,
      keyserver = args.keyserver,
      keyid = args.id ~= "" and args.id or nil,
      keyring = args.keyring,
      present = args.state == "present",
    })
    return {}
  end,
}
