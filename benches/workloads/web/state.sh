# Prints what the workload manages, and fails unless it has been applied.
test "$(grep -c worker_ /srv/app10/app.conf)" = 40
# BundleWrap adds accounts in any order, so their ids are left out.
grep '^svc' /etc/passwd | cut -d: -f1,5- | sort
grep -E '^(svc|team)' /etc/group | cut -d: -f1,4 | sort
for n in 1 2 3 4 5; do id -Gn "svc$n"; done
stat -c '%n %U:%G' /home/svc*
find /srv /etc/environment -printf '%p %y %m %u:%g %l\n' | sort
find /srv /etc/environment -type f -exec sha256sum {} + | sort
