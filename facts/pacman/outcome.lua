local outcome = require "deploy.packages.outcome_fact"
local pacman = require "deploy.tools.pacman"

return outcome {
  requires = "pacman",
  paths = pacman.SOURCES,
  success_codes = { 0, 1 },
  command = function(words)
    return pacman.simulate(words)
  end,
  parse = function(out, words)
    local removing = words[1] == "-R"
    local result = { moves = pacman.moves(out.stdout, removing), virtual = {} }
    for _, word in ipairs(out.exit_code == 0 and not out.stderr:find("up to date") and words or {}) do
      result.virtual[word] = true
    end
    -- A package that is still to be installed is unknown to a simulation of its removal.
    if out.exit_code ~= 0 and not (removing and out.stderr:find("target not found")) then
      result.refusal = (out.stderr .. (out.stdout:match(":: .*") or "")):gsub("%s+$", "")
    end
    return result
  end,
}
