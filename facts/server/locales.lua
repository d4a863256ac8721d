return fact {
  summary = "The set of compiled locales, named as by `locale -a`: `en_GB.utf8`.",
  requires = "locale",
  paths = { "/usr/lib/locale" },
  command = function()
    return { "locale", "-a" }
  end,
  parse = function(out)
    local locales = {}
    for name in out.stdout:gmatch("[%w_.@-]+") do
      locales[name] = true
    end
    return locales
  end,
}
