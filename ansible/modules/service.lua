local service = require "ansible.modules._service"
local systemd = require "ansible.modules.systemd_service"

--- They mean nothing under systemd, to Ansible either.
local FOR_SCRIPTS = { "arguments", "pattern", "runlevel", "sleep" }
local FOR_SYSTEMD = { "daemon_reexec", "daemon_reload", "masked", "scope" }

---@param args table
---@param names string[]
---@return string?
local function first_given(args, names)
  for _, name in ipairs(names) do
    if args[name] ~= nil and args[name] ~= "" then
      return name
    end
  end
end

return ansible.module {
  summary = "Keep a service started, stopped or enabled; or restart or reload it.",
  differences = {
    service.differences.dies,
    service.differences.reload,
    service.differences.static,
    service.differences.script,
    "Where systemd is installed but has not booted the host, the init script is used.",
    "`arguments`, `pattern`, `runlevel` and `sleep` are refused on a host without systemd.",
  },
  args = merge(systemd.args, {
    arguments = { "str", aliases = { "args" } },
    pattern = { "str" },
    runlevel = { "str" },
    sleep = { "int" },
    use = { "str", default = "auto", choices = { "auto", "systemd", "systemd_service", "sysvinit" } },
  }),
  run = function(args, task)
    local for_scripts, is_systemd = first_given(args, FOR_SCRIPTS), args.use:find("^systemd") ~= nil
    if args.use == "auto" and (for_scripts or task.is_result_used or not (args.state or args.enabled ~= nil)) then
      is_systemd = task:get(facts.server.os()).init == "systemd"
    end
    if is_systemd or first_given(args, FOR_SYSTEMD) then
      return systemd.run(args, task)
    elseif for_scripts then
      task:unsupported(("`%s` on a host without systemd"):format(for_scripts))
    elseif not (args.name and (args.state or args.enabled ~= nil)) then
      task:fail "`service` needs `name`, and `state` or `enabled`"
    end
    return service.call(args.use == "sysvinit" and "sysvinit.service" or "server.service", args, task)
  end,
}
