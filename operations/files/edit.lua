local edit = require "deploy.files.edit"
local encoding = require "deploy.files.encoding"
local owner = require "deploy.files.owner"
local paths = require "deploy.files.paths"
local rewriting = require "deploy.files.rewriting"

return operation {
  summary = "Keep a file as a function of yours makes it from its present text.",
  details = "`edit` gets the file's bytes, or nil if there is no file, and then `with`. It returns the new text; "
    .. "nil to leave the file alone, with its owner and mode; or false to remove it. It is called several times, in a "
    .. "plan too, so it must depend on its arguments alone. The file is written only if it still holds what was read. "
    .. "The result has the file's `stat` and `sha256`, and the path of any `backup`.",
  example = [[files.edit { path = "/etc/app/allowed", edit = function(text) return text and text:lower() end }]],
  subject = "path",
  args = merge(owner.args, rewriting.args, {
    path = { "path", required = true, doc = "The file." },
    create = { "boolean", default = true, doc = "false makes a missing file an error." },
    create_remote_dir = { "boolean", default = true, doc = "Create missing parent folders, as the acting user's." },
    follow = { "boolean", default = true, doc = "false puts a new text in the place of a symbolic link." },
    validate = paths.validate,
    backup = paths.backup,
    protect_secrets = paths.protect_secrets,
  }),
  prepare = paths.check_validate,
  observe = function(args, seen)
    return edit.observe(args.path, args, seen)
  end,
  plan = function(args, seen)
    local file = seen.at.target
    if file.type and file.type ~= "file" then
      refuse(("%s is a %s, not a file"):format(args.path, file.type))
    elseif not file.type and not args.create then
      missing(args.path .. " does not exist")
    end
    local text, repeats = rewriting.apply(args, file.content, args.path)
    if text == nil then
      return nil, not file.type and "it does not exist" or nil
    elseif text == false then
      return paths.remove(args.path, seen.at.entry, "file", args)
    elseif text == file.content then
      return paths.file(args.path, seen.at, nil, args, seen)
    elseif file.missing_parents[1] and not args.create_remote_dir then
      missing(("%s does not exist, so %s cannot be made"):format(file.missing_parents[1], args.path))
    end
    encoding.check(args.path, file.content or "")
    local planned =
      assert(paths.file(args.path, seen.at, fs.content(text), merge(args, { create_remote_dir = false }), seen))
    local run = paths.parents(file)
    planned.run = table.move(planned.run, 1, #planned.run, #run + 1, run)
    return repeats and change.run { target = args.path, run = run, reason = rewriting.REPEATS } or planned
  end,
  results = merge(paths.results, {
    sha256 = function(_, seen)
      return seen.at.target.sha256
    end,
  }),
}
