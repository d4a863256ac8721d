return fact {
  summary = 'What the host downloads with: "curl", "wget", "busybox" for the wget of BusyBox, or false.',
  returns = "string|false",
  command = function()
    return sh [[if command -v curl >/dev/null; then echo curl
      elif wget --version >/dev/null 2>&1; then echo wget
      elif command -v wget >/dev/null; then echo busybox; fi]]
  end,
  parse = function(out)
    return out.stdout:match("%a+") or false
  end,
}
