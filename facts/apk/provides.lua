return fact {
  summary = "The installed package behind each name that is only provided, such as `cmd:vi`.",
  returns = "table<string, string>",
  requires = "apk",
  command = function()
    return { "sed", "-n", "/^[Pp]:/p", "/lib/apk/db/installed" }
  end,
  parse = function(out)
    local providers = {}
    for package, names in out.stdout:gmatch("P:([^\n]*)\np:([^\n]*)") do
      for name in names:gmatch("([^%s=]+)%S*") do
        providers[name] = package
      end
    end
    return providers
  end,
}
