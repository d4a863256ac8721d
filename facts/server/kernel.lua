return fact {
  summary = "The kernel's name, such as Linux.",
  stable = true,
  command = function()
    return { "uname", "-s" }
  end,
  parse = function(out)
    return out.stdout:match("[^\n]+")
  end,
}
