local batch = require "deploy.commands.batch"

-- Without PAM, sshd takes a password field that starts with "!" for a locked account. useradd and adduser write "!"
-- or "!!" where there is no password, and locking puts "!" before what was there. Alpine has a second sshd for PAM.
local READ = [[PATH=$PATH:/usr/sbin:/sbin
[ -r /etc/shadow ] || exit 0
found=
while IFS=: read -r name hash _; do
  case $hash in '!' | '!!') for wanted; do [ "$name" != "$wanted" ] || found="$found $name"; done ;; esac
done </etc/shadow
[ "$found" ] && sshd=$(command -v sshd.pam || command -v sshd) && settings=$("$sshd" -T 2>/dev/null) || exit 0
case $settings in *'usepam yes'*) ;; *) echo "$found " ;; esac]]

return fact {
  summary = "Whether sshd refuses a user's keys, because it has no PAM and the user was never given a password.",
  details = "It is false where the acting user cannot read `/etc/shadow`.",
  args = { { "string", name = "user", required = true, doc = "The user's name." } },
  paths = { "/etc/shadow" },
  batch = true,
  command = batch(READ),
  parse = function(out, calls)
    local values = {}
    for index, call in ipairs(calls) do
      values[index] = out.stdout:find(" " .. call[1] .. " ", 1, true) ~= nil
    end
    return values
  end,
}
