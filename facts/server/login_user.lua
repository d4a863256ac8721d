return fact {
  summary = "The name of the user who logged in, also under sudo or doas.",
  stable = true,
  command = function()
    return sh [[printf '%s\n' "${SUDO_USER:-${DOAS_USER:-$(id -un)}}"]]
  end,
  parse = function(out)
    return out.stdout:match("[^\n]+")
  end,
}
