return fact {
  summary = "The architecture, as `uname -m` gives it: x86_64, aarch64 and so on.",
  stable = true,
  command = function()
    return { "uname", "-m" }
  end,
  parse = function(out)
    return out.stdout:match("[^\n]+")
  end,
}
