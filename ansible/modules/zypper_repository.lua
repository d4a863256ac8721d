local packages = require "ansible.modules._packages"

--- In the order in which zypper writes them.
---@param args table
---@return string[][]
local function settings(args)
  local list = {}
  for _, setting in ipairs {
    { "name", args.description },
    { "enabled", args.enabled and "1" or "0" },
    { "autorefresh", args.autorefresh and "1" or "0" },
    { "baseurl", args.repo },
    { "priority", args.priority and tostring(args.priority) },
    { "gpgcheck", args.disable_gpg_check and "0" or "1" },
  } do
    list[#list + 1] = setting[2] and setting or nil
  end
  return list
end

---@param args table
---@param task AnsibleTask
---@param path string
local function keep(args, task, path)
  local calls = {}
  for position, setting in ipairs(settings(args)) do
    calls[position] = task:call("files.ini", { path = path, section = args.name, key = setting[1], value = setting[2] })
  end
  local is_due = args.runrefresh
  for _, call in ipairs(args.auto_import_keys and calls or {}) do
    is_due = is_due or call.changed
  end
  if is_due then
    local keys = args.auto_import_keys and "--gpg-auto-import-keys " or ""
    local commands = ("zypper --non-interactive %srefresh --force --repo %s"):format(keys, quote(args.name))
    task:call("server.shell", merge(packages.UNCOUNTED, { commands = commands }))
  end
end

return ansible.module {
  summary = "Keep one of zypper's repositories, or remove it.",
  collection = "community.general",
  differences = {
    "It goes by `name` alone, in `/etc/zypp/repos.d/NAME.repo`. Another name with the same address stays.",
    "Settings that the task does not give stay too. A `.repo` file as `repo` is refused.",
  },
  args = {
    name = { "str", required = true },
    repo = { "str" },
    description = { "str" },
    state = { "str", default = "present", choices = { "present", "absent" } },
    enabled = { "bool", default = true },
    autorefresh = { "bool", default = true, aliases = { "refresh" } },
    disable_gpg_check = { "bool", default = false },
    priority = { "int" },
    auto_import_keys = { "bool", default = false },
    runrefresh = { "bool", default = false },
  },
  run = function(args, task)
    if not args.name:find("^[%w_][%w_.-]*$") or args.repo == "*" or (args.repo or ""):find("%.repo$") then
      task:unsupported "a repository that is no plain name with an address"
    elseif args.state == "absent" then
      task:call("zypper.repo", { src = args.name, present = false })
    else
      args.repo = args.repo or task:fail "`state: present` needs `repo`"
      keep(args, task, ("/etc/zypp/repos.d/%s.repo"):format(args.name))
    end
    return { state = args.state }
  end,
}
