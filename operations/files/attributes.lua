local owner = require "deploy.files.owner"
local paths = require "deploy.files.paths"

return operation {
  summary = "Keep the owner, mode and time of whatever is at a path.",
  example = [[files.attributes { path = "/etc/shadow", group = "shadow", mode = "o-rwx" }]],
  subject = "path",
  args = merge(owner.args, {
    path = { "path", required = true, doc = "The file, folder or link." },
    mode = { "mode", doc = 'Such as "644" or "o-rwx". A link has none.' },
    follow = { "boolean", default = true, doc = "false means a symbolic link itself." },
    type = { "string", choices = { "file", "directory", "link" }, doc = "Anything else is an error, but a device." },
    if_missing = {
      "string",
      default = "fail",
      choices = { "fail", "skip", "create" },
      doc = '"create" makes an empty file, in a folder that exists.',
    },
    mtime = { "integer", doc = "Its time of modification, in seconds since 1970." },
    touch = { "boolean", default = false, doc = "Set its times to the present on every run." },
  }),
  prepare = function(args)
    if args.touch and args.mtime then
      refuse("give either `touch` or `mtime`")
    end
  end,
  observe = function(args, seen)
    return {
      at = { entry = fs.lookup(args.path), target = fs.lookup(args.path, { follow = args.follow }) },
      owner = owner.observe(args),
      holders = owner.observe_holders(seen.owner, seen.at and seen.at.target),
    }
  end,
  results = { stat = paths.results.stat },
  plan = function(args, seen)
    local node = seen.at.target
    local timing = (args.touch or args.mtime)
      and fs.touch { path = args.path, mtime = args.mtime, follow = args.follow }
    if not node.type and args.if_missing == "skip" then
      return nil, "it does not exist"
    elseif not node.type and args.if_missing == "fail" then
      missing(args.path .. " does not exist")
    elseif node.type and node.type ~= "special file" and node.type ~= (args.type or node.type) then
      refuse(("%s is a %s, not a %s"):format(args.path, node.type, args.type))
    end
    local wanted = owner.wanted(args, seen.owner, node, node.type == "directory")
    if not node.type then
      paths.check_name(args.path, node, "file")
      local making = fs.write(merge(wanted, { path = args.path, content = "" }))
      return change.create { target = args.path, run = { making, args.mtime and timing or nil } }
    end
    local changes = { paths.adjust(args.path, node, wanted, seen) }
    if args.touch then
      changes[#changes + 1] = change.run { target = args.path, run = timing, reason = "touch" }
    elseif args.mtime and args.mtime ~= node.mtime then
      local reason = "its time of modification differs"
      changes[#changes + 1] = change.update { target = args.path, run = timing, reason = reason }
    end
    return changes
  end,
}
