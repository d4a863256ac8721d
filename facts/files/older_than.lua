return fact {
  summary = "Whether a file was last changed longer ago than this, by the host's own clock. False if it is absent.",
  returns = "boolean",
  args = {
    { "path", name = "path", required = true, doc = "The file, as an absolute path. A symbolic link is followed." },
    { "seconds", name = "seconds", required = true, doc = "The age." },
  },
  paths = function(path)
    return { path }
  end,
  command = function(path)
    return sh([[date +%s; [ ! -e "$1" ] || date -r "$1" +%s]], path)
  end,
  parse = function(out, _, seconds)
    local now, changed = out.stdout:match("^(%d+)\n(%-?%d+)")
    return changed ~= nil and tonumber(now) - tonumber(changed) >= seconds
  end,
}
