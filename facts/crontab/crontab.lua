local crontab = require "facts.crontab._table"

local READ = crontab.PRELUDE
  .. [[program=$(command -v crontab) || exit 0
case $(readlink -f "$program") in *busybox* | */bbsuid) echo "busybox $user";; *) echo "vixie $user";; esac
! id -u -- "$user" >/dev/null 2>&1 || list]]

return fact {
  summary = "A crontab's `user`, its `text`, and whether the host's cron is `busybox`'s; false if there is no cron.",
  details = "The text is empty for a user who has no crontab, or does not exist.",
  args = { { "string", name = "user", doc = "Whose; by default the acting user's." } },
  paths = { "/var/spool/cron", "/etc/crontabs" },
  command = function(user)
    return sh(READ, user or "")
  end,
  parse = function(out)
    local kind, user, text = out.stdout:match("^(%l+) ([^\n]*)\n(.*)$")
    return kind and { user = user, text = text, busybox = kind == "busybox" }
  end,
}
