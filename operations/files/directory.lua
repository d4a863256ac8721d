local owner = require "deploy.files.owner"
local paths = require "deploy.files.paths"
local resources = require "deploy.files.resources"

--- The changes that give everything below the folder its owner and mode. Links are not followed.
---@param args table
---@param seen table
---@param changes Change[]
local function adjust_entries(args, seen, changes)
  for _, entry in ipairs(seen.tree.entries) do
    local wanted = owner.wanted(args, seen.owner, entry, entry.type == "directory")
    changes[#changes + 1] = paths.adjust(paths.join(args.path, entry.path), entry, wanted, seen)
  end
end

return operation {
  summary = "Keep a folder present, with its owner and mode, or absent.",
  details = "A symbolic link at `path` is followed, except that `present = false` removes the link itself.",
  example = [[files.directory { path = "/srv/app", user = "app", mode = "750" }]],
  subject = "path",
  independent = true,
  args = paths.args {
    path = { "path", required = true, doc = "The folder." },
    present = { "boolean", default = true, doc = "false removes the folder and all that it holds." },
    parents_mode = paths.parents_mode,
    follow = { "boolean", default = true, doc = "false takes a link at `path` for something of another type." },
    recursive = {
      "boolean",
      default = false,
      doc = 'Give all below it the owner and mode too; "u=rwX,go=rX" suits both kinds.',
    },
  },
  observe = function(args, seen)
    local observed = paths.observe(args.path, args, seen)
    observed.tree = args.present and args.recursive and fs.lookup(args.path, { follow = true, tree = true })
    if seen.tree then
      observed.holders = owner.observe_holders(seen.owner, seen.tree, seen.tree.entries)
    end
    return observed
  end,
  exists = paths.exists,
  results = { stat = paths.results.stat },
  owns = function(args, seen)
    return args.present and resources.path(seen.at.target, { type = "directory" })
  end,
  plan = function(args, seen)
    if not args.present then
      return paths.remove(args.path, seen.at.entry, "directory", args)
    end
    local at = args.follow and seen.at or { entry = seen.at.entry }
    local actions, node = paths.make_room(args.path, at, "directory", args, owner.ids(args, seen.owner))
    local start = args.parents_mode and not node.type and { mode = paths.new_folder_mode(node) } or {}
    local wanted = owner.wanted(args, seen.owner, merge(node, start), true)
    if not node.type then
      actions[#actions + 1] = fs.directory(merge(wanted, { path = args.path, follow = true }))
      return paths.create(args.path, at, actions)
    end
    local changes = { paths.adjust(args.path, node, wanted, seen) }
    if args.recursive then
      adjust_entries(args, seen, changes)
    end
    return changes
  end,
}
