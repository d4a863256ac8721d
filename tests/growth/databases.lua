local MYSQL = [[install -d -o mysql /run/mysqld
setsid mariadbd --user=mysql --skip-networking --innodb-buffer-pool-size=8M </dev/null >/dev/null 2>&1 &
until mariadb -e '' 2>/dev/null; do kill -0 $!; sleep 0.1; done
seq -f 'CREATE USER old%g@localhost;' 101 140 | mariadb; mariadb -e 'CREATE DATABASE app'
echo 'SELECT 1' >/srv/app.sql]]

-- MariaDB's roles are not managed.
local ROLES = [[ln -s /opt/mysql/8*/bin/* /usr/local/bin; base=$(echo /opt/mysql/8*)
printf '%s\n' '[mysqld]' user=root basedir=$base lc-messages-dir=$base/share datadir=/var/lib/mysql skip-networking \
  mysqlx=OFF skip-log-bin innodb-buffer-pool-size=8M innodb-use-native-aio=OFF >/etc/my.cnf
mysqld --initialize-insecure; setsid mysqld </dev/null >/dev/null 2>&1 &
until mysql -e '' 2>/dev/null; do kill -0 $!; sleep 0.1; done
{ seq -f 'CREATE USER old%g@localhost;' 101 140; echo 'CREATE ROLE readers'; } | mysql]]

local POSTGRES = [[pg_ctlcluster $(ls /etc/postgresql) main start >/dev/null 2>&1; cd /
{ seq -f 'CREATE ROLE old%g;' 101 170; echo 'CREATE DATABASE app'; } | su postgres -c 'psql -q'
for n in $(seq 101 140); do
  echo "default_version = '1'" >"$(echo /usr/share/postgresql/*/extension)/extension$n.control"
  : >"$(echo /usr/share/postgresql/*/extension)/extension$n--1.sql"
done
echo 'SELECT 1' >/srv/app.sql]]

return {
  layers = "databases",
  slow = true,
  {
    setup = MYSQL,
    [[mysql.database { database = "base" .. n }]],
    [[mysql.user { user = "user" .. n, password = "" }]],
    [[mysql.privileges { user = "old" .. n, database = "app", privileges = "SELECT" }]],
    [[mysql.sql { sql = "SELECT " .. n }]],
    [[mysql.dump { database = "app", dest = "/tmp/" .. n }]],
    [[mysql.load { database = "app", src = "/srv/app.sql" }]],
  },
  {
    layers = "mysql",
    setup = ROLES,
    [[mysql.role { role = "role" .. n }]],
    [[mysql.membership { user = "old" .. n, role = "readers" }]],
  },
  {
    setup = POSTGRES,
    data = [[_sudo = true, _sudo_user = "postgres"]],
    [[postgres.database { database = "base" .. n }]],
    [[postgres.role { role = "role" .. n }]],
    [[postgres.schema { schema = "schema" .. n, database = "app" }]],
    [[postgres.extension { extension = "extension" .. n, database = "app" }]],
    [[postgres.privileges { role = "old" .. n, database = "app", privileges = "CREATE" }]],
    {
      [[postgres.default_privileges { role = "old" .. n, database = "app", privileges = "SELECT" }]],
      long = true,
    },
    [[postgres.sql { sql = "SELECT " .. n }]],
    [[postgres.dump { psql_database = "app", dest = "/tmp/" .. n }]],
    [[postgres.load { psql_database = "app", src = "/srv/app.sql" }]],
  },
}
