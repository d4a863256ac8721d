# Prints what the workload manages, and fails unless it has been applied.
dpkg-query -W
for unit in nginx redis-server fail2ban ssh postgresql@15-main; do
  systemctl is-active "$unit"
  systemctl is-enabled "$unit"
done

# The servers have read their new settings.
curl -sS -o /dev/null -w '%{http_code}\n' http://127.0.0.1:8081/
redis-cli -p 6380 config get maxmemory
PGPASSWORD='an example password' psql -h 127.0.0.1 -U shop -At -c 'show max_connections' -c '\du' -c '\l' shop

set -- /etc/nginx /etc/redis /etc/fail2ban/*.local /etc/postgresql /etc/ssh/sshd_config /etc/sudoers \
  /etc/apt/apt.conf.d /etc/locale.gen /etc/profile.d
find "$@" -printf '%p %y %m %u:%g %l\n' | sort
# Comments are left out, since `ansible_managed` names the tool.
find "$@" -type f | sort | xargs grep -v '^#'
