local pip = require "deploy.tools.pip"

return fact {
  summary = "The versions of a package that the index offers for this Python, newest first. It needs pip 21.2.",
  args = {
    { "string", name = "package", required = true, doc = "Its name." },
    pip.argument,
    { "list", name = "options", doc = "Options that choose the index." },
  },
  success_codes = {},
  command = function(package, program, options)
    return pip.read(program, { "index", "versions" }, options or {}, { "--", package })
  end,
  parse = function(out, _, program)
    local versions = json.list()
    for version in (pip.answer(out, program):match("Available versions: ([^\n]*)") or ""):gmatch("[^, ]+") do
      versions[#versions + 1] = version
    end
    return versions
  end,
}
