return fact {
  summary = "The acting user's name.",
  stable = true,
  command = function()
    return { "id", "-un" }
  end,
  parse = function(out)
    return out.stdout:match("[^\n]+")
  end,
}
