local fields_of = require "deploy.tools.os_release"

return fact {
  summary = "Every field of `/etc/os-release`, by its own name. `facts.server.os` has the usual ones.",
  example = [[host:get(facts.server.os_release()).UBUNTU_CODENAME]],
  returns = "table<string, string>",
  from = function()
    local text = { follow = true, detail = "content" }
    return { own = fs.lookup("/etc/os-release", text), vendor = fs.lookup("/usr/lib/os-release", text) }
  end,
  parse = function(files)
    return fields_of(files.own.content or files.vendor.content or "")
  end,
}
