return fact {
  summary = "The folder for temporary files: `$TMPDIR`, or `/tmp`.",
  command = function()
    return sh 'echo "${TMPDIR:-/tmp}"'
  end,
  parse = function(out)
    return out.stdout:match("[^\n]+")
  end,
}
