--- The fact that simulates one command of a package manager.
---@param definition table `requires`, `paths`, `command` and `parse`.
---@return FactDefinition
return function(definition)
  definition.summary = ("What a command of %s would do: its `moves`, or its `refusal`."):format(definition.requires)
  definition.details = "`moves` has each package's version `before` and `after`, by name. `virtual` is the set of "
    .. "arguments that stand for packages of other names."
  definition.returns = "{ moves: table, virtual: table<string, boolean>?, refusal: string? }"
  definition.args = { { "list", name = "words", required = true, doc = "The command's arguments." } }
  definition.costly = true
  -- A simulation against other sources says nothing, but a package that is missing stays missing.
  definition.foresee = function()
    return { moves = {} }
  end
  return fact(definition)
end
