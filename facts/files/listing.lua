local inodes = require "facts.files._inodes"

-- No name holds two slashes, so they mark where an entry starts even if names hold line breaks.
local SCRIPT = inodes.expand_home
  .. [[
[ -d "$path" ] || exit 0
date +%s
cd -- "$path" 2>/dev/null || exit 0
stat -c "$4" . >/dev/null || exit
find $2 . -mindepth 1 ${3:+-maxdepth "$3"} -exec stat -c "//$4|%n" {} + || :]]

return fact {
  summary = "What a folder holds now, as `entries` in order, with the host's time as `now`; or false.",
  details = "Each entry has its `path` from the folder, and what `facts.files.status` has from `stat`. What the acting "
    .. "user may not enter is left out. `facts.files.find` has only the paths, but sees planned files.",
  args = {
    { "path", name = "path", required = true, doc = "The folder." },
    { "integer", name = "depth", doc = "How many levels to list; by default all." },
    { "boolean", name = "follow", default = false, doc = "Enter the links to folders too." },
  },
  paths = function(path)
    return { path }
  end,
  command = function(path, depth, follow)
    return sh(SCRIPT, path, follow and "-L" or "", tostring(depth or ""), inodes.format)
  end,
  parse = function(out)
    local now, entries = tonumber(out.stdout:match("^%d+") or ""), json.list {}
    for line, name in (out.stdout .. "//"):gsub("\n//", "\0\1"):gmatch("\1(.-)|%./(.-)\0") do
      entries[#entries + 1] = merge(inodes.parse(line), { path = name })
    end
    table.sort(entries, function(one, other)
      return one.path < other.path
    end)
    return now and { now = now, entries = entries } or false
  end,
}
