local accounts = require "facts.server._accounts"

return fact {
  summary = "A local group's `gid`, and the names of the local `users` whose primary group it is; or false.",
  args = { { "string", name = "group", required = true, doc = "The group's name." } },
  paths = { "/etc/passwd", "/etc/group" },
  batch = true,
  command = function()
    return sh([[cat /etc/passwd && printf '\n/\n' && cat /etc/group]])
  end,
  parse = function(out, calls)
    local passwd, group = out.stdout:match("^(.-)\n/\n(.*)$")
    local groups, by_gid, values = accounts.records("group", group), {}, {}
    for name, user in pairs((accounts.records("passwd", passwd))) do
      by_gid[user.gid or false] = by_gid[user.gid or false] or json.list {}
      table.insert(by_gid[user.gid or false], name)
    end
    for index, call in ipairs(calls) do
      local gid = groups[call[1]] and groups[call[1]].gid
      local users = by_gid[gid] or json.list {}
      table.sort(users)
      values[index] = gid and { gid = gid, users = users } or false
    end
    return values
  end,
}
