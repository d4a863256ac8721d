return fact {
  summary = "The name of the host's time zone; false if `/etc/localtime` is a copy and no file names it.",
  from = function()
    return {
      localtime = fs.lookup("/etc/localtime"),
      name = fs.lookup("/etc/timezone", { follow = true, detail = "content" }),
    }
  end,
  parse = function(found)
    if not found.localtime.type then
      return "UTC"
    end
    return (found.localtime.target or ""):match("/zoneinfo/(.+)$") or (found.name.content or ""):match("^%s*([^#%s]+)")
  end,
}
