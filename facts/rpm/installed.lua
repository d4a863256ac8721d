local FORMAT = [[%{NAME} %|EPOCH?{%{EPOCH}}:{-}| %{VERSION} %{RELEASE} %|ARCH?{%{ARCH}}:{-}|\n]]

return fact {
  summary = "Every package in rpm's database, keys too: its `name`, `version`, `release`, and any `epoch` and `arch`.",
  returns = "table[]",
  requires = "rpm",
  command = function()
    return { "rpm", "-qa", "--qf", FORMAT }
  end,
  parse = function(out)
    local list = json.list()
    for name, epoch, number, release, arch in out.stdout:gmatch("(%S+) (%S+) (%S+) (%S+) (%S+)\n") do
      list[#list + 1] = {
        name = name,
        epoch = tonumber(epoch),
        version = number,
        release = release,
        arch = arch ~= "-" and arch or nil,
      }
    end
    return list
  end,
}
