return fact {
  summary = "The architectures whose packages dpkg accepts, the native one first.",
  returns = "string[]",
  requires = "dpkg",
  command = function()
    return sh("dpkg --print-architecture && dpkg --print-foreign-architectures")
  end,
  parse = function(out)
    return regex.split("\n", (out.stdout:gsub("\n$", "")))
  end,
}
