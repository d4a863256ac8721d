return fact {
  summary = "The entries of `/etc/apk/world`, such as `nginx~1.26`, by package name.",
  details = "These are the packages that were asked for. apk removes any other once nothing needs it.",
  returns = "table<string, string>",
  requires = "apk",
  paths = { "/etc/apk/world" },
  command = function()
    return { "cat", "/etc/apk/world" }
  end,
  parse = function(out)
    local entries = {}
    for entry in out.stdout:gmatch("%S+") do
      entries[entry:match("^!?([^@<>=~]*)")] = entry
    end
    return entries
  end,
}
