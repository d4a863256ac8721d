return fact {
  summary = 'The letters of the flags that `lsattr` shows for a path, such as "ie"; or false if nothing is there.',
  returns = "string|false",
  args = { { "path", name = "path", required = true, doc = "A file or folder, as an absolute path." } },
  requires = "lsattr",
  paths = function(path)
    return { path }
  end,
  command = function(path)
    return sh([[[ ! -e "$1" ] || lsattr -d "$1"]], path)
  end,
  parse = function(out)
    local letters = out.stdout:match("^%S+")
    -- BusyBox exits with 0 where the file system has no flags.
    return letters and letters:gsub("%-", "") or out.stderr ~= "" and refuse(out.stderr:match("[^\n]*"))
  end,
}
