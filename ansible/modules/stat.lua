local KINDS = { isreg = "file", isdir = "directory", islnk = "link" }

return ansible.module {
  summary = "Tell what is at a path.",
  args = {
    path = { "path", required = true, aliases = { "dest", "name" } },
    follow = { "bool", default = false },
  },
  reads_only = true,
  run = function(args, task)
    local found = task:get(facts.files.stat(args.path, args.follow))
    local stat = { exists = found ~= false }
    for name, kind in pairs(found and KINDS or {}) do
      stat[name] = found.type == kind
    end
    return { stat = stat }
  end,
}
