return fact {
  summary = "The version of each installed package, by name.",
  details = 'A foreign one is named as in `libc6:i386`. An unfinished one reads "1.0 (half-configured)".',
  returns = "table<string, string>",
  large = true,
  from = function()
    return facts.apt.status()
  end,
  parse = function(status)
    local versions = {}
    for name, package in pairs(status.packages) do
      if package.state == "installed" then
        versions[name] = package.version
      elseif package.state ~= "config-files" and package.state ~= "not-installed" then
        versions[name] = ("%s (%s)"):format(package.version, package.state)
      end
    end
    return versions
  end,
}
