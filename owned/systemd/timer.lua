local units = require "deploy.tools.systemd"

return operation {
  summary = "A timer with its service. Both stay if a file of theirs has been changed.",
  args = { timer = { "string", required = true }, digests = { "table", required = true }, pending = { "table" } },
  observe = function(args)
    local files = {}
    for kind in pairs(args.digests) do
      files[kind] = fs.lookup(("%s/%s.%s"):format(units.OWN_FOLDER, args.timer, kind), { detail = "sha256" })
    end
    return { files = files }
  end,
  steps = function(args, seen)
    local pending = args.pending and args.pending.digests or args.digests
    for kind, file in pairs(seen.files) do
      if file.type and file.sha256 ~= args.digests[kind] and file.sha256 ~= pending[kind] then
        return nil, file.path .. " has been changed since"
      end
    end
    return step("systemd.timer", { timer = args.timer, present = false })
  end,
}
