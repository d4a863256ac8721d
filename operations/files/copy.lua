local owner = require "deploy.files.owner"
local paths = require "deploy.files.paths"
local resources = require "deploy.files.resources"
local tree = require "operations.files._tree"

--- The source and all that it holds, as they are to be at `path`.
---@param args table
---@param source Node
---@param path string
---@return TreeEntry[]
local function entries_of(args, source, path)
  local entries = {}
  for index = 0, #(source.entries or {}) do
    local node = index == 0 and source or source.entries[index]
    local from = index == 0 and args.src or paths.join(args.src, node.path)
    if node.type == "special file" then
      refuse(from .. " is a device, pipe or socket, which cannot be copied")
    end
    entries[index + 1] = {
      path = index == 0 and path or paths.join(path, node.path),
      type = node.type,
      -- The copy has another owner, for whom setuid was never meant.
      mode = node.type == "file" and args.mode
        or ("%03o"):format(node.mode & tonumber(node.type == "file" and "777" or "7777", 8)),
      target = node.target,
      sha256 = node.sha256,
      from = node.type == "file" and from or nil,
    }
  end
  return entries
end

return operation {
  summary = "Keep a copy of a file or folder that is on the host.",
  details = "Each file is swapped in whole. A link at `src` is followed; links below it are copied as links. "
    .. "What only the copy holds stays.",
  example = [[files.copy { src = "/etc/skel/.profile", dest = "/srv/", overwrite = true }]],
  subject = "src",
  args = paths.args(tree.ends {
    overwrite = { "boolean", default = false, doc = "Replace a file that differs, which is otherwise an error." },
    mode = { "mode", doc = "The mode of files; by default each has that of its source, without setuid and setgid." },
    create_remote_dir = false,
  }),
  prepare = tree.check_ends,
  observe = function(args, seen)
    local ready = seen.source and seen.source.type
    return {
      source = fs.lookup(args.src, { follow = true, detail = "sha256", tree = true }),
      dest = args.dest and fs.lookup(args.dest, { follow = true }),
      owner = owner.observe(args),
      to = args.to and fs.lookup(args.to),
      inside = seen.dest and fs.lookup(tree.destination(args, seen.dest)),
      nodes = ready and tree.observe(entries_of(args, seen.source, tree.destination(args, seen.dest)), args),
    }
  end,
  owns = function(args, seen)
    local entries = entries_of(args, seen.source, tree.destination(args, seen.dest))
    return tree.resources(resources.folders(seen.to or seen.inside), entries, seen.nodes)
  end,
  plan = function(args, seen)
    if not seen.source.type then
      missing(args.src .. " does not exist")
    end
    local path, target = tree.destination(args, seen.dest), seen.to or seen.inside
    tree.check_destination(args, seen.source, target, path)
    local changes = { tree.parents(target, owner.ids(args, seen.owner)) }
    tree.plan(changes, entries_of(args, seen.source, path), seen.nodes, args, seen)
    return changes
  end,
}
