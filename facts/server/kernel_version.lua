return fact {
  summary = "The release of the running kernel, such as 6.1.0-18-amd64.",
  stable = true,
  command = function()
    return { "uname", "-r" }
  end,
  parse = function(out)
    return out.stdout:match("[^\n]+")
  end,
}
