return fact {
  summary = "The installed versions of those of these packages that a manager has, by name.",
  returns = "table<string, string>",
  args = {
    require "deploy.packages.manager_argument",
    { "list", name = "names", required = true, doc = "The packages." },
  },
  from = function(manager)
    return facts[manager].packages()
  end,
  parse = function(all, _, names)
    local versions = {}
    for _, name in ipairs(names) do
      versions[name] = all[name]
    end
    return versions
  end,
}
