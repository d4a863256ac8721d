local paths = require "deploy.files.paths"
local resources = require "deploy.files.resources"

return operation {
  summary = "Keep a file present, with its owner and mode, or absent.",
  details = "A symbolic link at `path` is followed, except that `present = false` removes the link itself.",
  example = [[files.file { path = "/var/log/app.log", user = "app", mode = "640" }]],
  subject = "path",
  independent = true,
  args = paths.args {
    path = { "path", required = true, doc = "The file. A new one is empty." },
    present = { "boolean", default = true, doc = "false removes the file." },
    touch = { "boolean", default = false, doc = "Set its time of modification on every run." },
  },
  observe = function(args, seen)
    return paths.observe(args.path, args, seen)
  end,
  exists = paths.exists,
  owns = function(args, seen)
    return args.present and resources.empty_file(seen.at.target)
  end,
  plan = function(args, seen)
    if not args.present then
      return paths.remove(args.path, seen.at.entry, "file", args)
    end
    local changes = { paths.file(args.path, seen.at, nil, args, seen) }
    if args.touch and seen.at.target.type == "file" then
      changes[#changes + 1] = change.run { target = args.path, run = fs.touch { path = args.path }, reason = "touch" }
    end
    return changes
  end,
}
