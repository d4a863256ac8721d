return ansible.module {
  summary = "Keep Debian packages installed or absent.",
  args = {
    name = { "list", aliases = { "package", "pkg" } },
    state = { "str", default = "present", choices = { "present", "absent", "latest" } },
    update_cache = { "bool", aliases = { "update-cache" } },
    cache_valid_time = { "int", default = 0 },
    purge = { "bool", default = false },
    install_recommends = { "bool", aliases = { "install-recommends" } },
    force_apt_get = { "bool" },
    lock_timeout = { "int", default = 60 },
  },
  run = function(args, task)
    local is_absent = args.state == "absent"
    task:call("apt.packages", {
      packages = args.name or {},
      present = not is_absent,
      latest = args.state == "latest",
      update = args.update_cache or args.cache_valid_time > 0,
      cache_time = args.cache_valid_time > 0 and args.cache_valid_time or nil,
      purge = is_absent and args.purge,
      no_recommends = args.install_recommends == false,
      extra_install_args = args.install_recommends and "--install-recommends" or nil,
      lock_timeout = args.lock_timeout,
    })
    return {}
  end,
}
