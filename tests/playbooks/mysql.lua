return {
  layers = { "drivers", "databases" },
  own_network = true,
  slow = true,
  setup = [[
install -d -o mysql /run/mysqld
setsid mariadbd --user=mysql --innodb-buffer-pool-size=8M --innodb-log-file-size=4M </dev/null >/run/mysqld/out 2>&1 &
until mariadb -e '' 2>/dev/null; do kill -0 $!; sleep 0.1; done
mariadb <<'END'
CREATE DATABASE test; CREATE DATABASE kept CHARSET latin1; CREATE TABLE kept.t (n int);
CREATE USER ''@localhost, ''@elsewhere, twice@a, twice@b, old@localhost;
CREATE USER wide@localhost IDENTIFIED BY 'wide-before' REQUIRE SSL;
GRANT PROCESS ON *.* TO wide@localhost; GRANT ALL ON other.* TO wide@localhost WITH GRANT OPTION;
GRANT SELECT, INSERT ON kept.* TO wide@localhost WITH GRANT OPTION;
CREATE USER more@localhost IDENTIFIED BY 'more-before'; GRANT SELECT, DELETE ON kept.* TO more@localhost;
CREATE USER root@far; GRANT PROCESS ON *.* TO root@far; GRANT SELECT ON other.* TO root@far;
GRANT ALL ON *.* TO boss@'127.0.0.1' IDENTIFIED BY 'boss-word' WITH GRANT OPTION;
END
echo 'CREATE TABLE IF NOT EXISTS t (n int); USE kept; CREATE TABLE IF NOT EXISTS stray (n int);' |
  sed 's/; /;\n/g' | gzip -n >/srv/seed.sql.gz]],
  drift = [[mariadb -e "ALTER USER app@localhost IDENTIFIED BY 'other'; GRANT DROP ON kept.t TO app@localhost; DROP DATABASE one"]],
  probe = [[
mariadb -Ne 'SELECT schema_name, default_collation_name FROM information_schema.schemata ORDER BY 1'
mariadb -Ne "SELECT table_schema, table_name FROM information_schema.tables WHERE table_name IN ('t', 'stray') ORDER BY 1, 2"
mariadb -Ne "SELECT CONCAT('SHOW GRANTS FOR ', QUOTE(user), '@', QUOTE(host), ';') FROM mysql.user" | mariadb -N | sort
grep -c 'CREATE TABLE' /tmp/kept.sql]],
  ignore = { "/var/lib/mysql", "/tmp" },
}
