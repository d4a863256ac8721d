local owner = require "deploy.files.owner"
local paths = require "deploy.files.paths"

local INIT = [[git init --quiet --bare -- "$1" && { [ -z "$2" ] || chown -hR "$2" "$1"; }]]

return operation {
  summary = "Keep a bare git repository present or absent.",
  details = "A folder that holds anything else is never made into one, or removed.",
  example = [[git.bare_repo { path = "/srv/git/app.git", user = "git" }]],
  subject = "path",
  args = {
    path = { "path", required = true, doc = "Its folder." },
    present = { "boolean", default = true, doc = "false removes it, with all its history." },
    user = owner.args.user,
    group = owner.args.group,
  },
  observe = function(args, seen)
    local is_other = seen.head and not seen.head.type
    return {
      folder = fs.lookup(args.path, { follow = true }),
      head = fs.lookup(paths.join(args.path, "HEAD")),
      objects = fs.lookup(paths.join(args.path, "objects"), { follow = true }),
      owner = args.present and owner.observe(args),
      contents = is_other and seen.folder.type == "directory" and fs.lookup(args.path, { follow = true, tree = true }),
    }
  end,
  plan = function(args, seen)
    local folder, is_repository = seen.folder, seen.head.type and seen.objects.type == "directory"
    if folder.type and not is_repository and not (seen.contents and #seen.contents.entries == 0) then
      refuse(args.path .. " exists, and is not a bare git repository")
    elseif not args.present then
      return is_repository and change.delete { target = args.path, run = fs.remove { path = args.path } } or nil
    end
    paths.check_links(folder)
    local ids = owner.ids(args, seen.owner)
    local after = { user = ids.user or ids.uid, group = ids.group or ids.gid }
    local leaves = paths.folders(folder, ids)
    if not is_repository then
      leaves[#leaves + 1] = fs.write(merge(ids, { path = seen.head.path }))
      leaves[#leaves + 1] = fs.directory(merge(ids, { path = seen.objects.path }))
      local run, stale = sh(INIT, folder.path, paths.chown_word(ids)), { facts.git.remote, facts.git.config }
      return change.create { target = args.path, after = after, run = run, leaves = leaves, stale = stale }
    elseif owner.compare(ids, folder) or owner.compare(ids, seen.objects) then
      local run, before =
        { "chown", "-hR", paths.chown_word(ids), folder.path }, { user = folder.user, group = folder.group }
      return change.update {
        target = args.path,
        before = before,
        after = after,
        run = run,
        leaves = leaves,
        stale = {},
      }
    end
  end,
}
