local parse = require "deploy.accounts.authorized_key"

return fact {
  summary = "The keys in an `authorized_keys` file, each with its `key`, its `options` and its whole `line`.",
  example = [[host:get(facts.server.authorized_keys("/root/.ssh/authorized_keys"))[1] ~= nil]],
  returns = "table[]",
  args = { { "path", name = "path", default = "~/.ssh/authorized_keys", doc = "The file." } },
  from = function(path)
    return fs.lookup(path, { follow = true, detail = "content" })
  end,
  parse = function(file)
    local keys = json.list {}
    for line in (file.content or ""):gmatch("[^\r\n]+") do
      keys[#keys + 1] = parse(line)
    end
    return keys
  end,
}
