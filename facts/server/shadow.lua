local batch = require "deploy.commands.batch"

-- Only the entries that were asked for leave the host.
local READ = [[file=/etc/shadow; [ -e "$file" ] || file=/etc/passwd
[ -r "$file" ] || { echo "$file is not readable; set _sudo = true" >&2; exit 1; }
while IFS=: read -r name hash _ min max warn inactive expires _ || [ -n "$name" ]; do
  for wanted; do
    [ "$name" != "$wanted" ] || printf '%s\n' "$name:$hash:$min:$max:$warn:$inactive:$expires"
  done
done <"$file"]]

return fact {
  summary = "A local user's entry in `/etc/shadow`, without the hash itself; or false. It needs root.",
  details = "`expires` is the account's day of expiry, counted from 1970, or false. `locks` is how many `!` stand "
    .. "before the hash. `digest` is the SHA-256 of the whole field, and `bare_digest` that of what follows them. "
    .. "`days` has the password's `min`, `max`, `warn` and `inactive`, each a number or false.",
  args = { { "string", name = "user", required = true, doc = "The user's name." } },
  paths = { "/etc/shadow", "/etc/passwd" },
  batch = true,
  private = true,
  command = batch(READ),
  parse = function(out, calls)
    local entries, values = {}, {}
    for name, locks, hash, rest in out.stdout:gmatch("([^:\n]+):(!*)([^:\n]*)([^\n]*)") do
      local numbers = {}
      for field in rest:gmatch(":(%d*)") do
        numbers[#numbers + 1] = tonumber(field) or false
      end
      entries[name] = entries[name]
        or {
          digest = fs.content(locks .. hash).sha256,
          bare_digest = fs.content(hash).sha256,
          locks = #locks,
          expires = numbers[5],
          days = { min = numbers[1], max = numbers[2], warn = numbers[3], inactive = numbers[4] },
        }
    end
    for index, call in ipairs(calls) do
      values[index] = entries[call[1]] or false
    end
    return values
  end,
}
