return fact {
  summary = "The host's name, as the kernel has it.",
  command = function()
    return { "uname", "-n" }
  end,
  parse = function(out)
    return out.stdout:match("[^\n]+")
  end,
}
