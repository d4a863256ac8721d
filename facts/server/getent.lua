return fact {
  summary = "The lines that `getent` gives for a database or one of its keys; false if it has no such key.",
  example = [[host:get(facts.server.getent("services", "ssh"))]],
  args = {
    { "string", name = "database", required = true, doc = "Such as passwd or hosts." },
    { "string", name = "key", doc = "Without one, all entries." },
    { "string", name = "service", doc = "The source to ask in place of those in `nsswitch.conf`, such as files." },
  },
  requires = "getent",
  success_codes = { 0, 2 },
  private = true,
  paths = function(database)
    return { "/etc/" .. database:gsub("^ahosts.*", "hosts"):gsub("^initgroups$", "group"), "/etc/nsswitch.conf" }
  end,
  command = function(database, key, service)
    if not database:find("^%w+$") or (key or ""):find("^%-") then
      refuse("a database is one word, and a key cannot start with -")
    end
    local command = { "getent", database }
    command[#command + 1] = key
    table.move({ "-s", service }, 1, service and 2 or 0, #command + 1, command)
    return command
  end,
  parse = function(out)
    local lines = json.list {}
    for line in out.stdout:gmatch("[^\n]+") do
      lines[#lines + 1] = line
    end
    return out.exit_code == 0 and lines
  end,
}
