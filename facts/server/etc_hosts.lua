return fact {
  summary = "The list of names that a hosts file gives each address.",
  args = { { "path", name = "path", default = "/etc/hosts", doc = "The file." } },
  from = function(path)
    return fs.lookup(path, { follow = true, detail = "content" })
  end,
  parse = function(file)
    local hosts = {}
    for line in (file.content or ""):gmatch("[^\n]+") do
      local address, names = line:match("^%s*([^%s#]+)([^#]*)")
      for name in (names or ""):gmatch("%S+") do
        hosts[address] = hosts[address] or {}
        table.insert(hosts[address], name)
      end
    end
    return hosts
  end,
}
