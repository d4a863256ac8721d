-- Not every mktemp takes a suffix, so it only picks the name. Making it fails if that is taken.
local SCRIPT = [[
umask 077
set -C
path=$(mktemp -u "${1%/}/$2XXXXXXXX")$3 || exit
if [ "$4" ]; then mkdir -- "$path"; else true >"$path"; fi && printf %s "$path"]]

return operation {
  summary = "Make a private file or folder with a new name, on every run.",
  details = "The result has its `path`. Nothing removes it by itself.",
  example = [[local work = files.temporary { directory = true, prefix = "build." }]],
  args = {
    parent = { "path", doc = "The folder to make it in; by default `$TMPDIR`, or `/tmp`." },
    directory = { "boolean", default = false, doc = "Make a folder." },
    prefix = { "string", default = "tmp.", doc = "The start of its name." },
    suffix = { "string", default = "", doc = "The end of its name." },
  },
  observe = function(args, seen)
    local parent = args.parent or seen.usual
    return {
      usual = not args.parent and facts.server.tmp_dir(),
      parent = parent and fs.lookup(parent, { follow = true }),
    }
  end,
  plan = function(args, seen)
    if seen.parent.type ~= "directory" then
      missing(("%s is not a folder"):format(seen.parent.path))
    end
    local command = sh(SCRIPT, seen.parent.path, args.prefix, args.suffix, args.directory and "yes" or "")
    command.label = "mktemp"
    local target = ("%s/%sXXXXXXXX%s"):format(seen.parent.path:gsub("/$", ""), args.prefix, args.suffix)
    local stale = fs.lookup(seen.parent.path, { tree = true })
    return change.run { target = target, reason = "each run makes one", run = command, surely = true, stale = stale }
  end,
  results = {
    path = function(_, _, out)
      return out and out.stdout
    end,
  },
}
