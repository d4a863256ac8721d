-- MySQL itself. The cases in mysql.lua run on MariaDB.
local START = [=[
ln -s /opt/mysql/$series/bin/* /usr/local/bin
printf '%s\n' '[mysqld]' user=root basedir=/opt/mysql/$series lc-messages-dir=/opt/mysql/$series/share \
  datadir=/var/lib/mysql bind-address=@HOST@ skip-name-resolve mysqlx=OFF skip-log-bin performance-schema=OFF \
  innodb-buffer-pool-size=8M innodb-redo-log-capacity=16M innodb-doublewrite=OFF innodb-use-native-aio=OFF \
  plugin-load-add=auth_socket.so general-log-file=/run/general.log >/etc/my.cnf
cd /usr/local/bin
cat >start-server <<'END'
#!/bin/sh
mysqld --initialize-insecure >/run/out 2>&1 || { cat /run/out >&2; exit 1; }
setsid mysqld --general-log "$@" </dev/null >/run/out 2>&1 &
until mysql -e '' 2>/dev/null; do kill -0 $! || { cat /run/out >&2; exit 1; }; sleep 0.1; done
END
cat >may <<'END'
#!/bin/sh
MYSQL_PWD=${3-pw} exec mysql --default-character-set=utf8mb4 -u"$1" -Ne "$2"
END
cat >denied <<'END'
#!/bin/sh
may "$@" 2>&1 | grep -i -e denied -e 'is locked' -e 'not allowed' || { echo "$1 may: $2" >&2; exit 1; }
END
chmod +x start-server may denied
cd /
]=]
local CHANGED, SKIPPED = "executed-changed", "skipped"

local function case(series, fields)
  fields.name = fields.name .. " on " .. series
  fields.layers = "mysql"
  fields.ignore_writes = { "/var/lib/mysql", "/tmp" }
  fields.setup = "series=" .. series .. "\n" .. START .. (fields.setup or "")
  return fields
end

local ACCOUNTS = [[
mysql.user { user = "app", password = secret.env "PASSWORD", max_connections = 3 }
mysql.user { user = "closed" }
mysql.user { user = "open", password = "" }
mysql.user { user = "far", user_hostname = "%", password = "pw", require = "SSL" }
mysql.database { database = "my_shop", charset = "utf8mb4", user = "app" }
]]
local LOGINS = [[
password='it'\''s \ "fïne" $x; -- and longer than one digest'
may app 'CREATE TABLE my_shop.t (n int); DROP TABLE my_shop.t' "$password"
denied app 'CREATE DATABASE myXshop' "$password"
denied app 'DO 1' other
denied closed 'DO 1' ''
may open 'DO 1' ''
mysql -ufar -ppw -h@HOST@ -e 'DO 1'
! mysql -ufar -ppw -h@HOST@ --ssl-mode=DISABLED -e 'DO 1' || exit 1
]]

local function passwords(series)
  return case(series, {
    name = "passwords are judged by logins",
    env = { PASSWORD = [[it's \ "fïne" $x; -- and longer than one digest]] },
    script = [[server.shell { commands = "start-server", creates = "/tmp/mysql.sock" }]] .. "\n" .. ACCOUNTS,
    hides = "fïne",
    check = LOGINS .. [[! grep -e fïne -e 'A.00[5A].[0-9a-f]' /run/general.log || exit 1]],
    steps = {
      {
        setup = [[mysql -e "ALTER USER app@localhost IDENTIFIED BY 'other'; ALTER USER open@localhost IDENTIFIED BY 'x';
          ALTER USER far IDENTIFIED BY 'pw'"
          may app 'DO 1' other]],
        script = ACCOUNTS,
        plan = { "will-change", "no-change", "will-change", "no-change", "no-change" },
        check = LOGINS,
      },
      {
        setup = [[mysql -e "CREATE USER old@localhost IDENTIFIED WITH sha256_password BY 'pw' ACCOUNT LOCK"]],
        script = [[
          local odd = "-a'b\"c`\\;é"
          mysql.user { user = "old", password = "pw" }
          mysql.user { user = "old", locked = false }
          mysql.user { user = "open", locked = true }
          mysql.user { user = odd, require = "X509", require_subject = odd, max_queries_per_hour = 9 }
          mysql.database { database = odd, user = odd }]],
        plan = { "no-change", "will-change", "will-change", "will-change", "will-change" },
        check = [[may old 'DO 1'; denied open 'DO 1' ''
          mysql -Ne 'SELECT max_questions FROM mysql.user WHERE hex(x509_subject) = hex(user)' | grep -x 9]],
      },
      {
        script = [[mysql.user { user = "old", password = "pw", plugin = "mysql_native_password" }]],
        fails = series ~= "8.0" and "is not loaded" or nil,
        departs = series ~= "8.0",
        check = "may old 'DO 1'",
      },
      { script = [[mysql.user { user = ("x"):rep(33) }]], fails = "more than 32" },
      {
        setup = [[mysql -e "ALTER USER root@localhost IDENTIFIED WITH auth_socket"]],
        script = [[mysql.user { user = "root", password = "pw" }]],
        fails = "logs in by auth_socket",
      },
      {
        script = [[
          mysql.user { user = "root", password = "pw", plugin = "caching_sha2_password", privileges = "ALL" }
          mysql.user { user = "app", present = false, mysql_password = "pw" }]],
        first = { CHANGED, CHANGED },
        check = [[denied root 'DO 1' ''; test "$(may root "SELECT count(*) FROM mysql.user WHERE user = 'app'")" = 0]],
      },
      {
        setup = [[printf '[client]\nsocket=/run/other.sock\n' >/root/.my.cnf]],
        script = [[mysql.user { user = "root", password = "pw", max_connections = 1 }]],
        fails = "option file names its server",
      },
      {
        script = [[mysql.dump { database = "my_shop", dest = "/srv/dump", mysql_password = "pw" }]],
        second = CHANGED,
        check = "grep 'Dump completed' /srv/dump",
      },
    },
  })
end

local PARTIAL = [[
mysql.privileges { user = "a", privileges = { "SELECT", "CREATE TEMPORARY TABLES" } }
mysql.privileges { user = "a", database = "my_shop", privileges = "ALL", present = false }
]]

local function grants(series)
  return case(series, {
    name = "grants and roles are judged by queries",
    setup = [[start-server
      mysql -e "CREATE DATABASE my_shop; CREATE TABLE my_shop.t (n int); CREATE ROLE own;
        CREATE USER a@localhost IDENTIFIED BY 'pw', b@localhost IDENTIFIED BY 'pw', c@localhost IDENTIFIED BY 'pw';
        GRANT INSERT ON my_shop.t TO own; GRANT own TO c@localhost; SET DEFAULT ROLE own TO c@localhost"]],
    script = [[
      mysql.privileges { user = "a", privileges = "ALL", with_grant_option = true }
      mysql.privileges { user = "b", privileges = "backup_admin, process" }
      mysql.role { role = "readers" }
      mysql.privileges { user = "readers", user_hostname = "%", database = "my_shop", privileges = "SELECT" }
      mysql.membership { user = "c", role = "readers" }
      mysql.membership { user = "b", role = "readers", default = false }]],
    plan = "will-change",
    check = [[
      test "$(may a 'SHOW GRANTS' | sed 's/ TO .a./ TO `root`/')" = "$(mysql -Ne 'SHOW GRANTS' | grep -v PROXY)"
      may b 'LOCK INSTANCE FOR BACKUP; SET ROLE readers; SELECT * FROM my_shop.t'
      denied b 'SELECT * FROM my_shop.t'
      denied b 'GRANT BACKUP_ADMIN ON *.* TO c@localhost'
      may c 'INSERT INTO my_shop.t VALUES (1); SELECT * FROM my_shop.t']],
    steps = {
      {
        script = [[
          mysql.privileges { user = "a", privileges = "BACKUP_ADMIN", exclusive = true }
          mysql.privileges { user = "b", privileges = "BACKUP_ADMIN", with_grant_option = true }
          mysql.membership { user = "c", role = "readers", present = false }
          mysql.membership { user = "b", role = "readers" }]],
        plan = "will-change",
        check = [[may a 'LOCK INSTANCE FOR BACKUP'
          denied a 'GRANT BACKUP_ADMIN ON *.* TO c@localhost'
          denied a 'SET GLOBAL max_connections = 99'
          may b 'GRANT BACKUP_ADMIN, PROCESS ON *.* TO own; SELECT * FROM my_shop.t'
          may c 'INSERT INTO my_shop.t VALUES (1)'
          denied c 'SELECT * FROM my_shop.t']],
      },
      {
        -- Each of these leaves the server holding BACKUP_ADMIN twice.
        setup = [[mysql -e "GRANT GRANT OPTION ON *.* TO a@localhost; REVOKE GRANT OPTION ON *.* FROM b@localhost"]],
        script = [[
          mysql.privileges { user = "a", privileges = "BACKUP_ADMIN", present = false }
          mysql.privileges { user = "b", privileges = "BACKUP_ADMIN", with_grant_option = false }
          mysql.role { role = "readers", present = false }]],
        check = [[denied a 'LOCK INSTANCE FOR BACKUP'; may b 'LOCK INSTANCE FOR BACKUP'
          denied b 'GRANT BACKUP_ADMIN ON *.* TO c@localhost'
          denied b 'SELECT * FROM my_shop.t']],
      },
      {
        script = (PARTIAL:gsub('"ALL"', '"SELECT"')),
        fails = "turn on the server's partial_revokes",
      },
      {
        setup = [[mysql -e "SET GLOBAL partial_revokes = ON; GRANT SELECT, DELETE ON my_shop.* TO a@localhost"]],
        script = PARTIAL .. [[mysql.privileges { user = "b", database = "my_shop", privileges = "SELECT" }]],
        first = { SKIPPED, CHANGED, CHANGED },
        check = [[may a 'SELECT 1 FROM mysql.user'; denied a 'SELECT * FROM my_shop.t'; denied a 'DELETE FROM my_shop.t'
          may b 'SELECT * FROM my_shop.t']],
      },
      {
        script = [[mysql.privileges { user = "a", database = "my_shop", privileges = "SELECT" }]],
        check = [[may a 'SELECT * FROM my_shop.t'; denied a 'CREATE TEMPORARY TABLE my_shop.u (n int)']],
      },
      {
        script = [[mysql.privileges { user = "a", database = "my%", wildcards = true, privileges = "SELECT" }]],
        fails = "no wildcards",
      },
      {
        script = [[owned("reports", function()
          mysql.role { role = "viewers" }
          mysql.privileges { user = "viewers", user_hostname = "%", database = "my_shop", privileges = "SELECT" }
          mysql.membership { user = "c", role = "viewers" }
          mysql.membership { user = "c", role = "own" }
          mysql.privileges { user = "a", database = "mysql", privileges = "SELECT" }
          mysql.privileges { user = "b", privileges = { "BACKUP_ADMIN", "ROLE_ADMIN" }, with_grant_option = true }
        end)]],
        check = [[may c 'SELECT * FROM my_shop.t'; may b 'GRANT own TO a@localhost']],
      },
      {
        script = [[owned("reports", function() end) mysql.role { role = "own" }]],
        check = [[denied c 'SELECT * FROM my_shop.t'; may c 'INSERT INTO my_shop.t VALUES (1)'
          may a 'SELECT 1 FROM mysql.user'
          may b 'LOCK INSTANCE FOR BACKUP'
          denied b 'GRANT own TO b@localhost'
          denied b 'GRANT BACKUP_ADMIN ON *.* TO c@localhost'
          test -z "$(mysql -Ne "SELECT 1 FROM mysql.user WHERE user = 'viewers'")"]],
      },
      { script = [[mysql.user { user = "own", user_hostname = "%", password = "pw" }]], fails = "is a role" },
      {
        setup = [[mysql -e "CREATE USER person"]],
        script = [[mysql.role { role = "person", present = false }]],
        fails = "is an account",
      },
    },
  })
end

return { slow = true, passwords "8.0", passwords "9.6", grants "8.0", grants "9.6" }
