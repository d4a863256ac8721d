--- For each kind of entry, the argument of its operation that takes the value.
local ENTRIES = { service = "service", port = "port", rich_rule = "rule", source = "source", interface = "interface" }

---@param args table
---@param task AnsibleTask
local function keep_zone(args, task)
  local is_wanted = args.state == "present" or args.state == "enabled"
  if not args.permanent or args.immediate then
    task:fail("a zone or its target needs `permanent: true`, and no `immediate`")
  elseif not args.zone and not args.target then
    task:fail(("`state: %s` needs `zone`"):format(args.state))
  end
  local zone = args.zone or task:get(facts.firewalld.permanent()).default_zone
  local target = args.target and (is_wanted and args.target:gsub("%%", "") or "default")
  task:call("firewalld.zone", { zone = zone, target = target, present = is_wanted or target ~= nil })
end

return ansible.module {
  summary = "Keep an entry in a firewalld zone, or a zone and its target.",
  collection = "ansible.posix",
  differences = {
    "A change that would shut out the login fails.",
    "If the daemon is stopped, a permanent change is made in the files, with or without `offline`.",
    "A new zone or target takes effect at once, by a reload that keeps the daemon's own entries.",
    "Only an empty zone is removed. A source that is in another zone is moved.",
    "The result has no `msg`.",
  },
  args = {
    state = { "str", required = true, choices = { "enabled", "disabled", "present", "absent" } },
    zone = { "str" },
    permanent = { "bool", default = false },
    immediate = { "bool", default = false },
    offline = { "bool", default = false },
    timeout = { "int", choices = { 0 } },
    service = { "str" },
    port = { "str" },
    rich_rule = { "str" },
    source = { "str" },
    interface = { "str" },
    masquerade = { "bool" },
    target = { "str", choices = { "default", "ACCEPT", "DROP", "%%REJECT%%" } },
  },
  run = function(args, task)
    local kinds, is_for_zone = {}, args.state == "present" or args.state == "absent"
    for _, name in ipairs { "service", "port", "rich_rule", "source", "interface", "masquerade", "target" } do
      kinds[#kinds + 1] = args[name] ~= nil and name or nil
    end
    local kind = kinds[1]
    if kinds[2] then
      task:fail(("`%s` cannot go with `%s`"):format(kind, kinds[2]))
    elseif args.offline and not args.permanent then
      task:fail("`offline` needs `permanent: true`")
    elseif kind == "target" or not kind and is_for_zone then
      return keep_zone(args, task)
    elseif not kind then
      return
    elseif is_for_zone then
      task:fail(("the `state` of a %s is `enabled` or `disabled`"):format(kind))
    elseif args.port and not args.port:find("/") then
      task:fail("`port` needs its protocol, as in 8080/tcp")
    end
    local entry = { zone = args.zone, permanent = args.permanent, runtime = args.immediate or not args.permanent }
    entry.present = (args.state == "enabled") == (args.masquerade ~= false)
    if ENTRIES[kind] then
      entry[ENTRIES[kind]] = args[kind]
    end
    task:call("firewalld." .. kind, entry)
  end,
}
