return fact {
  summary = "The acting user's home folder.",
  command = function()
    return sh 'echo "$HOME"'
  end,
  parse = function(out)
    return out.stdout:match("[^\n]+")
  end,
}
