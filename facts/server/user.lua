local accounts = require "facts.server._accounts"

return fact {
  summary = "A user's `name`, `uid`, `gid`, `comment`, `home` and `shell`, or false.",
  args = { { "string|integer", name = "user", required = true, doc = "A name or an id." } },
  paths = { "/etc/passwd", "/etc/nsswitch.conf" },
  batch = true,
  -- getent gives 2 if any name is unknown.
  success_codes = { 0, 2 },
  command = function(calls)
    return accounts.command("passwd", calls)
  end,
  parse = function(out, calls)
    return accounts.parse(out, calls, function(fields)
      local uid, gid = tonumber(fields[3]), tonumber(fields[4])
      return { name = fields[1], uid = uid, gid = gid, comment = fields[5], home = fields[6], shell = fields[7] }
    end)
  end,
}
