local archives = require "deploy.files.archives"

return fact {
  summary = "What a tar or zip archive holds: its `sha256`, `entries` and any `problem`; or false.",
  details = "Each entry has `name` and `type`, and in a tar `mode` and a link's `target`. "
    .. "In a plan it is false for an archive that is still to be written.",
  returns = "table|false",
  args = { { "path", name = "path", required = true, doc = "The archive, as an absolute path." } },
  paths = function(path)
    return { path }
  end,
  foresee = function()
    return false
  end,
  success_codes = {},
  command = function(path)
    return sh(archives.SURVEY, path)
  end,
  parse = function(out)
    return archives.parse(out.stdout, out.stderr, out.exit_code)
  end,
}
