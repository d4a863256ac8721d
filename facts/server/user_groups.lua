local accounts = require "facts.server._accounts"

return fact {
  summary = "The sorted names of the groups in `/etc/group` that list a user as a member.",
  args = { { "string", name = "user", required = true, doc = "The user's name." } },
  paths = { "/etc/group" },
  batch = true,
  command = function()
    return { "cat", "/etc/group" }
  end,
  parse = function(out, calls)
    local of_user, values = {}, {}
    for name, group in pairs((accounts.records("group", out.stdout))) do
      for _, member in ipairs(group.members) do
        of_user[member] = of_user[member] or json.list {}
        table.insert(of_user[member], name)
      end
    end
    for index, call in ipairs(calls) do
      values[index] = of_user[call[1]] or json.list {}
      table.sort(values[index])
    end
    return values
  end,
}
