local inodes = require "facts.files._inodes"

local SCRIPT = inodes.expand_home
  .. [[
[ -e "$path" ] || { [ -z "$2" ] && [ -h "$path" ]; } || exit 0
stat $2 -c "$5" -- "$path" || exit
for test in r w x; do if [ -$test "$path" ]; then printf $test; fi; done; echo
if [ -n "$3" ] && [ -f "$path" ] && [ -r "$path" ] && { [ -n "$2" ] || [ ! -h "$path" ]; }; then
  "$3sum" <"$path" || exit
else echo; fi
[ -z "$4" ] || file -b --mime-type --mime-encoding -- "$path" 2>/dev/null || :]]

return fact {
  summary = "All that the host's `stat` tells of a path now, or false.",
  details = "It has `type`, a numeric `mode`, `uid`, `gid`, `user`, `group`, `size`, `links`, `inode_number`, "
    .. "`device`, `blocks`, `block_size`, `atime`, `mtime` and `ctime`, and whether the acting user finds it "
    .. "`readable`, `writable` and `executable`. `facts.files.stat` has less, but sees planned files.",
  args = {
    { "path", name = "path", required = true, doc = "The path." },
    { "boolean", name = "follow", default = false, doc = "Describe what a link leads to." },
    { "string", name = "checksum", choices = inodes.algorithms, doc = "Add this `checksum` of a readable file." },
    { "boolean", name = "mime", default = false, doc = "Add `mime_type` and `charset`, if the host has `file`." },
  },
  paths = function(path)
    return { path }
  end,
  command = function(path, follow, checksum, mime)
    return sh(SCRIPT, path, follow and "-L" or "", checksum or "", mime and "yes" or "", inodes.format)
  end,
  parse = function(out)
    local line, access, sum, rest = out.stdout:match("^(.-)\n(.-)\n(.-)\n(.*)$")
    if not line then
      return false
    end
    local status = inodes.parse(line)
    status.readable, status.writable = access:find("r") ~= nil, access:find("w") ~= nil
    status.executable, status.checksum = access:find("x") ~= nil, sum:match("^%x+")
    status.mime_type, status.charset = rest:match("^(%S+); charset=(%S+)")
    return status
  end,
}
