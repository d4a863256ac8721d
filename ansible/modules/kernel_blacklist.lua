return ansible.module {
  summary = "Keep a kernel module on a blacklist, or off it.",
  collection = "community.general",
  args = {
    name = { "str", required = true },
    state = { "str", default = "present", choices = { "present", "absent" } },
    blacklist_file = { "str", default = "/etc/modprobe.d/blacklist-ansible.conf" },
  },
  run = function(args, task)
    local path, present = args.blacklist_file, args.state == "present"
    local entry = ([[^[ \t]*blacklist[ \t]+%s[ \t\r]*$]]):format(regex.escape(args.name))
    local file = task:get(fs.lookup(path, { follow = true, detail = "content" }))
    if not present then
      task:call(
        file.type and "files.line" or "files.file",
        { path = path, match = file.type and entry, present = not file.type }
      )
    elseif not regex.test("(?m)" .. entry, file.content or "") then
      task:call("files.line", { path = path, line = "blacklist " .. args.name })
    end
    return { name = args.name, state = args.state, filename = path }
  end,
}
