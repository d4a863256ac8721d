# Prints what the workload manages, and fails unless it has been applied.
for name in api queue search mailer; do
  dpkg-query -W "$name"
  systemctl is-active "$name"
  systemctl is-enabled "$name"
  # Started, and restarted once by its handler.
  test "$(wc -l <"/var/log/$name.starts")" = 2
  stat -c '%n %a %U:%G' "/etc/$name.conf"
  sha256sum "/etc/$name.conf" "/srv/data/$name.db"
done
# BundleWrap adds the lines in any order.
sort /srv/data/registry
