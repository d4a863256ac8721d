local dnf = require "facts.dnf._dnf"
local outcome = require "facts.server._outcome"
local rpm = require "facts.rpm._rpm"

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
