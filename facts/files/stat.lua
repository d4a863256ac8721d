local paths = require "deploy.files.paths"

return fact {
  summary = "What is at a path: `type`, `user`, `group`, `uid`, `gid`, `mode`, `size`, `mtime`, `target`; or false.",
  details = '`type` is "file", "directory", "link" or "special file", and `mode` is a string such as "644".',
  args = {
    { "path", name = "path", required = true, doc = "The path." },
    { "boolean", name = "follow", default = false, doc = "Describe what a link leads to." },
  },
  from = function(path, follow)
    return fs.lookup(path, { follow = follow })
  end,
  parse = paths.describe,
}
