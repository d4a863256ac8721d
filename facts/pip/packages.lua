local pip = require "deploy.tools.pip"

return fact {
  summary = "The version of each Python package, by its name in lower case with `-` between words.",
  args = { pip.argument },
  success_codes = {},
  command = function(program)
    return pip.read(program, { "list", "--format=json" })
  end,
  parse = function(out, program)
    local versions = {}
    for _, package in ipairs(json.decode(pip.answer(out, program))) do
      versions[pip.normal(package.name)] = package.version
    end
    return versions
  end,
}
