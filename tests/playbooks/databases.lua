return {
  layers = { "drivers", "databases" },
  own_network = true,
  setup = [[
printf '%s\n' "fsync = off" "shared_buffers = 8MB" "ssl = off" >"$(echo /etc/postgresql/*/main)/conf.d/test.conf"
cat >/run/start <<'END'
pg_ctlcluster $(ls /etc/postgresql) main start >/dev/null 2>&1
install -d -o mysql /run/mysqld
setsid mariadbd --user=mysql --innodb-buffer-pool-size=8M --innodb-log-file-size=4M </dev/null >/run/mysqld/out 2>&1 &
until mariadb -e '' 2>/dev/null; do kill -0 $!; sleep 0.1; done
END]],
  probe = [[
PGPASSWORD=app-word psql -XAth 127.0.0.1 -U app shop -c "SELECT rolcreatedb FROM pg_roles WHERE rolname = user" \
  -c "SELECT datdba::regrole, datacl FROM pg_database WHERE datname = 'shop'"
mariadb -uapp -papp-word shop -Ne 'SHOW GRANTS']],
  ignore = { "/var/lib/postgresql", "/var/lib/mysql", "/dev/shm", "/tmp" },
}
