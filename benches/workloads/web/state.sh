# Prints what the workload manages, and fails unless it has been applied.
test "$(grep -c worker_ /srv/app10/app.conf)" = 40
grep -E '^(svc|team)' /etc/passwd /etc/group
stat -c '%n %U:%G' /home/svc*
find /srv /etc/environment -printf '%p %y %m %u:%g %l\n' | sort
find /srv /etc/environment -type f -exec sha256sum {} + | sort
