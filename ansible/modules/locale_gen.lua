return ansible.module {
  summary = "Keep locales compiled, or removed.",
  collection = "community.general",
  differences = {
    "It compiles only the locales that it names, and not all that `/etc/locale.gen` lists.",
    "A locale gets no aliases, such as `german`.",
    "One that is compiled and that the file does not list is added to it, since an upgrade would drop it.",
  },
  args = {
    name = { "list", required = true },
    state = { "str", default = "present", choices = { "present", "absent" } },
  },
  run = function(args, task)
    for _, name in ipairs(args.name) do
      task:call("server.locale", { locale = name, present = args.state == "present" })
    end
    return { name = ansible.list(args.name), mechanism = "glibc", ubuntu_mode = false }
  end,
}
