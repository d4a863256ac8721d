local archives = require "deploy.files.archives"

return fact {
  summary = "What a tar or zip archive holds: its `sha256`, `entries` and any `problem`; or false.",
  details = "Each entry has `name`, `type` and `size`, and in a tar `mode` and a link's `target`. "
    .. "In a plan it is false for an archive that is still to be written.",
  returns = "table|false",
  args = {
    { "path", name = "path", required = true, doc = "The archive, as an absolute path." },
    { "string", name = "folder", doc = "Only the files in this folder of it count in `joined`, their SHA-256." },
    { "string", name = "runs", doc = "Only some of their bytes count: in turn, how many to skip and to keep." },
  },
  paths = function(path)
    return { path }
  end,
  foresee = function()
    return false
  end,
  success_codes = {},
  command = function(path, folder, runs)
    return sh(archives.SURVEY, table.unpack(archives.survey_words(path, folder, runs)))
  end,
  parse = function(out)
    return archives.parse(out.stdout, out.stderr, out.exit_code)
  end,
}
