return fact {
  summary = "The entries of a file of PAM's limits, each with `domain`, `limit_type`, `item` and `value`.",
  returns = "table[]",
  args = { { "path", name = "path", default = "/etc/security/limits.conf", doc = "The file." } },
  from = function(path)
    return fs.lookup(path, { follow = true, detail = "content" })
  end,
  parse = function(file)
    local limits = json.list {}
    for line in (file.content or ""):gmatch("[^\n]+") do
      local domain, limit_type, item, value = line:match("^[^#]*"):match("^%s*(%S+)%s+(%S+)%s+(%S+)%s+(%S+)")
      limits[#limits + 1] = domain and { domain = domain, limit_type = limit_type, item = item, value = value }
    end
    return limits
  end,
}
