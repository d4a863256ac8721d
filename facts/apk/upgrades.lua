local apk = require "deploy.tools.apk"

return fact {
  summary = "What an upgrade would do, by the host's index: each package's version `before` and `after`, by name.",
  details = "A package that it would install has no `before`, and one that it would remove has no `after`. "
    .. "A host without an index asks the mirror.",
  returns = "table<string, { before: string?, after: string? }>",
  args = { { "boolean", name = "available", default = false, doc = "As `apk upgrade --available`." } },
  requires = "apk",
  paths = apk.SETTINGS,
  success_codes = {},
  command = function(available)
    return apk.simulate { "upgrade", available and "--available" or nil }
  end,
  preview = function(available)
    return { "apk", "upgrade", "--simulate", "--no-cache", available and "--available" or nil }
  end,
  parse = function(out)
    local moves, refusal = apk.moves(out.stdout .. out.stderr)
    return moves or refuse(refusal)
  end,
}
