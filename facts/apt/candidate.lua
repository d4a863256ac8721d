local apt = require "deploy.tools.apt"

return fact {
  summary = "The version of a package that apt would choose, or false for one that is virtual or unknown.",
  returns = "string|false",
  args = { { "string", name = "package", required = true, doc = "Its name." } },
  requires = "apt-cache",
  batch = true,
  command = function(calls)
    local words = { "policy", "--" }
    for _, call in ipairs(calls) do
      words[#words + 1] = call[1]
    end
    return apt.ask("apt-cache", words)
  end,
  parse = function(out, calls)
    local candidates, values = {}, {}
    for name, candidate in out.stdout:gmatch("(%S+):\n  Installed: %S+\n  Candidate: (%S+)") do
      candidates[name] = candidate ~= "(none)" and candidate
    end
    for position, call in ipairs(calls) do
      values[position] = candidates[call[1]] or false
    end
    return values
  end,
}
