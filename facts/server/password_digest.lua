local batch = require "deploy.commands.batch"

-- Only the entries that were asked for leave the host.
local READ = [[file=/etc/shadow; [ -e "$file" ] || file=/etc/passwd
[ -r "$file" ] || { echo "$file is not readable; set _sudo = true" >&2; exit 1; }
while IFS=: read -r name hash _ || [ -n "$name" ]; do
  for wanted; do [ "$name" != "$wanted" ] || printf '%s:%s\n' "$name" "$hash"; done
done <"$file"]]

return fact {
  summary = "The SHA-256 of a local user's password hash, or false. It needs root.",
  args = { { "string", name = "user", required = true, doc = "The user's name." } },
  paths = { "/etc/shadow", "/etc/passwd" },
  batch = true,
  private = true,
  command = batch(READ),
  parse = function(out, calls)
    local digests, values = {}, {}
    for name, hash in out.stdout:gmatch("([^:\n]+):([^\n]*)") do
      digests[name] = digests[name] or fs.content(hash).sha256
    end
    for index, call in ipairs(calls) do
      values[index] = digests[call[1]] or false
    end
    return values
  end,
}
