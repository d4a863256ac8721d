local apk = require "facts.apk._apk"

return fact {
  summary = "What an apk command would do: its `moves`, as in `apk.upgrades`, or its `refusal`.",
  details = "`virtual` is the set of names such as `cmd:vi`, for which apk chooses a provider.",
  returns = "{ moves: table, virtual: table<string, boolean>, refusal: string? }",
  args = { { "list", name = "words", required = true, doc = 'Its arguments, such as { "add", "nginx" }.' } },
  requires = "apk",
  command = function(words)
    return apk.simulate(words)
  end,
  parse = function(out, words)
    local moves, said = apk.moves(out.stdout)
    local outcome = { moves = moves or {}, virtual = {} }
    for _, word in ipairs(words) do
      outcome.virtual[word] = moves and tostring(word):find(":", 1, true) and true or nil
    end
    -- `apk del` exits 0 when it keeps a package that another needs.
    local kept = said:match("not removed due to:\n(.-)\n\n")
    if kept then
      outcome.refusal = "apk keeps what other packages need; remove those too:\n" .. kept
    elseif not moves and words[1] == "add" then
      outcome.refusal = said
    end
    return outcome
  end,
}
