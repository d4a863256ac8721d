local crontab = require "deploy.tools.crontab"

local READ = crontab.PRELUDE
  .. [[program=$(command -v crontab) || exit 0
case $(readlink -f "$program") in *busybox* | */bbsuid) kind=busybox;; *) kind=vixie;; esac
owner=$(stat -c %u "$file" 2>/dev/null)
echo "$kind $owner $user"
if id -u -- "$user" >/dev/null 2>&1; then list; elif [ -r "$file" ]; then stored; fi]]

return fact {
  summary = "A crontab's `user`, its `text`, and whether the host's cron is `busybox`'s; false if there is no cron.",
  details = "The text is empty for a user who has no crontab. One that a removed user left is read too. "
    .. "`owner` is the id that its file belongs to, where that can be seen.",
  args = { { "string", name = "user", doc = "Whose; by default the acting user's." } },
  paths = { "/var/spool/cron", "/etc/crontabs" },
  private = true,
  command = function(user)
    return sh(READ, user or "")
  end,
  parse = function(out)
    local kind, owner, user, text = out.stdout:match("^(%l+) (%d*) ([^\n]*)\n(.*)$")
    return kind and { user = user, text = text, owner = tonumber(owner), busybox = kind == "busybox" }
  end,
}
