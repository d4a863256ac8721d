local packages = require "ansible.modules._packages"

return ansible.module {
  summary = "Keep a Python program installed with pipx, or removed.",
  collection = "community.general",
  differences = {
    "It runs the `pipx` on the path. Paths and URLs are refused, and a program that no longer runs is installed again.",
    "`state: inject` installs the program if need be. The result has no `application` or `version`.",
  },
  args = {
    name = { "str", required = true },
    state = {
      "str",
      default = "install",
      choices = { "install", "present", "latest", "inject", "uninstall", "absent" },
    },
    inject_packages = { "list" },
    global = { "bool", default = false },
    index_url = { "str" },
    python = { "str" },
    pip_args = { "str" },
    install_deps = { "bool", default = false },
    system_site_packages = { "bool", default = false },
  },
  run = function(args, task)
    local present = args.state ~= "absent" and args.state ~= "uninstall"
    if args.state == "inject" and not args.inject_packages then
      task:fail "`state: inject` needs `inject_packages`"
    end
    local options = packages.words(
      args.python and "--python=" .. args.python,
      args.pip_args and "--pip-args=" .. args.pip_args,
      args.install_deps and "--include-deps",
      args.system_site_packages and "--system-site-packages"
    )
    task:call("pipx.packages", {
      packages = { args.name },
      present = present,
      latest = args.state == "latest",
      inject = args.state == "inject" and args.inject_packages or nil,
      global = args.global,
      extra_args = present and options[1] and options or nil,
      _env = args.index_url and { PIP_INDEX_URL = args.index_url },
    })
    return {}
  end,
}
