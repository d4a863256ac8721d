local apk = require "deploy.tools.apk"
local outcome = require "deploy.packages.outcome_fact"

return outcome {
  requires = "apk",
  paths = apk.SETTINGS,
  command = function(words)
    return apk.simulate(words)
  end,
  parse = function(out, words)
    local moves, said = apk.moves(out.stdout)
    local result = { moves = moves or {}, virtual = {} }
    for _, word in ipairs(words) do
      result.virtual[word] = moves and tostring(word):find(":", 1, true) and true or nil
    end
    -- `apk del` exits 0 when it keeps a package that another needs.
    local kept = said:match("not removed due to:\n(.-)\n\n")
    if kept then
      result.refusal = "apk keeps what other packages need; remove those too:\n" .. kept
    elseif not moves and words[1] == "add" then
      result.refusal = said
    end
    return result
  end,
}
