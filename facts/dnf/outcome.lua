local dnf = require "deploy.tools.dnf"
local outcome = require "deploy.packages.outcome_fact"
local rpm = require "deploy.tools.rpm"

return outcome {
  requires = "dnf",
  paths = dnf.SETTINGS,
  command = dnf.simulate,
  parse = function(out, words)
    local moves, said = dnf.moves(out.stdout)
    return {
      moves = moves or {},
      virtual = moves and rpm.virtual(words, said),
      refusal = not moves and regex.test("No match for argument|Problem", said) and words[1] == "install" and said
        or nil,
      downgrades = said:find("\nDowngrading:", 1, true) ~= nil,
    }
  end,
}
