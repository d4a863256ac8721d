local reading = require "deploy.keys.reading"

-- ssh-keygen refuses a file that others can read, but not a pipe. It would take the .pub file's word with -l or -e.
local READ = [[
public=$(cat "$1" | ssh-keygen -y -P '' -f /dev/stdin 2>/dev/null) ||
  { ssh-keygen -y -P '' -f "$1" 2>&1; exit 0; }
printf '%s\n' "$public" | ssh-keygen -l -f /dev/stdin && printf '%s\n' "$public"]]

return reading.fact {
  summary = "The public part of an SSH key: `type`, `bits`, `fingerprint`, `public_key` and `comment`; or false.",
  details = "`public_key` has no comment. A file that is no usable key has only `problem`. "
    .. "The private part stays on the host.",
  program = "ssh-keygen",
  script = READ,
  parse = function(printed)
    local bits, fingerprint, kind, key, comment = printed:match("^(%d+) (%S+)[^\n]*%((%S+)%)\n(%S+ %S+) ?([^\n]*)")
    if not bits then
      local problem = printed:find("passphrase") and "has a passphrase" or "is damaged, or is no private key"
      return { problem = problem }
    end
    bits = not kind:find("^ED25519") and tonumber(bits) or nil
    return { type = kind:lower(), bits = bits, fingerprint = fingerprint, public_key = key, comment = comment }
  end,
}
