-- debconf's own tools take its lock, even to read. A password leaves the host only as a hash.
local READ = [[cd /var/cache/debconf || exit
answer() { awk '/^Name: / { found = $2 == ENVIRON["QUESTION"] } found && sub(/^Value: ?/, "")' "$1"; }
plain=$(answer config.dat && echo .) || exit
if [ "$plain" != . ]; then printf 'plain %s' "${plain%.}"; exit; fi
[ -e passwords.dat ] || exit 0
hidden=$(answer passwords.dat) || exit
[ -z "$hidden" ] || { printf 'hidden '; printf %s "$hidden" | sha256sum; }]]

return fact {
  summary = "The answer that debconf has stored for a question: its `value`, or a password's `sha256`; or false.",
  returns = "{ value: string?, sha256: string? }|false",
  args = { { "string", name = "question", required = true, doc = "Such as `tzdata/Areas`." } },
  requires = "debconf-set-selections",
  private = true,
  command = function(question)
    return { script = READ, env = { QUESTION = question } }
  end,
  parse = function(out)
    return out.stdout ~= ""
      and { value = out.stdout:match("^plain ([^\n]*)"), sha256 = out.stdout:match("^hidden (%x+)") }
  end,
}
