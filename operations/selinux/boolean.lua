local selinux = require "deploy.tools.selinux"

return operation {
  summary = "Keep an SELinux boolean on or off.",
  details = "Where SELinux is off it is an error; `facts.server.selinux` tells.",
  example = [[selinux.boolean { bool_name = "httpd_can_network_connect", value = true, persistent = true }]],
  subject = "bool_name",
  args = {
    bool_name = { "string", required = true, doc = "Its name." },
    value = { "boolean|string", required = true, doc = 'true or "on"; false or "off".' },
    persistent = { "boolean", default = false, doc = "Keep it for the next boot too. It needs `semanage`." },
  },
  prepare = function(args)
    if type(args.value) == "string" and args.value ~= "on" and args.value ~= "off" then
      refuse(('`value` must be true, false, "on" or "off", not %q'):format(args.value))
    end
    args.value = args.value == true or args.value == "on"
  end,
  observe = function(args)
    return { state = facts.selinux.boolean(args.bool_name, args.persistent) }
  end,
  plan = function(args, seen)
    local wanted = { now = args.value }
    if args.persistent then
      wanted.at_boot = args.value
    end
    if seen.state.now == wanted.now and seen.state.at_boot == wanted.at_boot then
      return nil
    end
    local script = [[exec setsebool $1 "$2" "$3"]]
    local function after(old, name, at_boot)
      return name == args.bool_name and merge(old, at_boot and wanted or { now = args.value }) or old
    end
    return change.update {
      target = args.bool_name,
      before = seen.state,
      after = wanted,
      run = selinux.sh(script, args.persistent and "-P" or "", args.bool_name, args.value and "on" or "off"),
      expect = { [facts.selinux.boolean] = { about = { args.bool_name }, update = after } },
      stale = {},
    }
  end,
}
