return fact {
  summary = "The list of folders in which the acting user's commands are looked for.",
  returns = "string[]",
  command = function()
    return sh 'printf %s "$PATH"'
  end,
  parse = function(out)
    return regex.split(":", out.stdout)
  end,
}
