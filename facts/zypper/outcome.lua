local outcome = require "deploy.packages.outcome_fact"
local rpm = require "deploy.tools.rpm"
local zypper = require "deploy.tools.zypper"

local NOT_FOUND = 104

return outcome {
  requires = "zypper",
  paths = zypper.SETTINGS,
  success_codes = {},
  command = zypper.simulate,
  parse = function(out, words)
    local said, moves = zypper.said(out), zypper.moves(out.stdout)
    local installs = (" " .. table.concat(words, " ")):find(" install ", 1, true)
    local result =
      { moves = moves, virtual = next(moves) and installs and rpm.virtual({ "install", table.unpack(words) }, said) }
    if installs and out.exit_code == NOT_FOUND then
      result.refusal = said
    elseif said:find("--oldpackage", 1, true) then
      result.refusal = "that is a downgrade; set `allow_downgrades = true` to accept it"
    end
    return result
  end,
}
