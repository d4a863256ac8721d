local START = [=[
cat >/usr/local/bin/is <<'END'
#!/bin/sh
found=$(mariadb --default-character-set=utf8mb4 -Nre "$2") && [ "$found" = "$1" ] || { echo "$2 gave '$found', not '$1'" >&2; exit 1; }
END
cat >/usr/local/bin/start-server <<'END'
#!/bin/sh
install -d -o mysql /run/mysqld
setsid mariadbd "$@" --user=mysql --bind-address=@HOST@ --skip-name-resolve --innodb-buffer-pool-size=8M \
  --innodb-log-file-size=4M --general-log --general-log-file=/run/mysqld/general.log </dev/null >/run/mysqld/out 2>&1 &
until mariadb -e '' 2>/dev/null; do kill -0 $! || { cat /run/mysqld/out >&2; exit 1; }; sleep 0.1; done
END
chmod +x /usr/local/bin/is /usr/local/bin/start-server
]=]

local function case(fields)
  fields.layers = "databases"
  fields.ignore_writes = { "/var/lib/mysql", "/tmp" }
  fields.setup = START .. (fields.setup or "")
  return fields
end

local APP = [[
mysql.user { user = "app", password = "first" }
mysql.user { user = "report", user_hostname = "%", password = "", privileges = "replication client, process" }
mysql.database { database = "my_shop", charset = "utf8", user = "app" }
mysql.privileges { user = "report", user_hostname = "%", database = "my_shop", privileges = "SELECT" }
]]
local GRANTED = [[
mariadb -uapp -pfirst my_shop -e 'CREATE TABLE t (n int); DROP TABLE t'
mariadb -Ne 'SHOW GRANTS FOR app@localhost' | grep 'GRANT ALL PRIVILEGES ON `my'
mariadb -Ne 'SHOW GRANTS FOR report' | grep 'GRANT PROCESS, BINLOG MONITOR ON'
mariadb -ureport my_shop -e 'SELECT 1'
]]
local CHANGED, SKIPPED = "executed-changed", "skipped"

return {
  case {
    name = "a stopped server is filled and what is made again gets its grants back",
    slow = true,
    script = [[server.shell { commands = "start-server", creates = "/run/mysqld/mysqld.sock" }]] .. "\n" .. APP,
    plan = { "will-change", "may-change", "may-change", "may-change", "may-change" },
    check = GRANTED .. [[! mariadb -uapp -pfirst -e 'CREATE DATABASE myXshop' || exit 1]],
    steps = {
      {
        script = [[
          mysql.user { user = "app", present = false }
          mysql.user { user = "report", user_hostname = "%", present = false }
          mysql.database { database = "my_shop", present = false }
        ]] .. APP,
        plan = "will-change",
        second = false,
        check = GRANTED,
      },
      {
        script = [[
          mysql.database { database = "my_shop", collate = "utf8mb4_bin" }
          mysql.sql { database = "my_shop", sql = "CREATE TABLE t (n int)", unless = "SHOW TABLES" }
          mysql.privileges { user = "report", user_hostname = "%", database = "my_shop", table = "t", privileges = "ALL" }
        ]],
        plan = { "will-change", "may-change", "may-change" },
        check = [[
          is utf8mb4_bin "SELECT table_collation FROM information_schema.tables WHERE table_name = 't'"
          mariadb -Ne 'SHOW GRANTS FOR report' | grep 'GRANT ALL PRIVILEGES ON `my_shop`.`t`'
        ]],
      },
      {
        setup = "mariadb my_shop -e 'INSERT INTO t VALUES (7)'",
        script = [[
          local login = { mysql_user = "new", mysql_password = "fourth" }
          mysql.user { user = "new", password = "fourth", privileges = "ALL" }
          mysql.database(merge(login, { database = "-copy" }))
          mysql.dump(merge(login, { database = "my_shop", dest = "/srv/a dump" }))
          mysql.load(merge(login, { database = "-copy", src = "/srv/a dump", unless = "SHOW TABLES" }))
        ]],
        plan = { "will-change", "may-change", "may-change", "may-change" },
        second = { SKIPPED, SKIPPED, CHANGED, SKIPPED },
        check = [[is 7 'SELECT n FROM `-copy`.t']],
      },
      {
        script = [[
          mysql.user { user = "tls", require = "X509", require_cipher = "AES", require_issuer = "/CN=it's",
                       max_connections_per_hour = 9 }
          mysql.database { database = "logs", user = "tls", user_privileges = { "INSERT" } }
          mysql.privileges { user = "tls", database = "log%", wildcards = true, privileges = "SELECT", flush = true }]],
        plan = "will-change",
        check = [[
          mariadb -Nre 'SHOW GRANTS FOR tls@localhost' >/run/grants
          is "/CN=it's AES 9" "SELECT CONCAT_WS(' ', x509_issuer, ssl_cipher, max_connections) FROM mysql.user WHERE user = 'tls'"
          grep 'INSERT ON `logs`' /run/grants
          grep 'SELECT ON `log%`' /run/grants]],
      },
      {
        script = [[
          mysql.user { user = "far", user_hostname = "%", password = "fifth" }
          mysql.sql { sql = "DO 1", mysql_user = "far", mysql_password = "fifth", mysql_host = "@HOST@", mysql_port = 3306 }]],
        second = { SKIPPED, CHANGED },
      },
      {
        script = [[mysql.dump { database = "absent", dest = "/srv/a dump" }]],
        plan = false,
        fails = "Unknown database",
        check = [[grep -q INSERT '/srv/a dump'; test "$(ls -A /srv)" = 'a dump']],
      },
      {
        script = [[mysql.privileges { user = "app", database = "absent", privileges = "ALL" }]],
        plan = false,
        fails = "the database absent does not exist",
      },
      {
        script = [[mysql.privileges { user = "app", database = "my_shop", privileges = "SELECT ON *.* TO x; --" }]],
        plan = false,
        fails = "has no privilege",
      },
    },
    remove = [[
      mysql.database { database = "my_shop", present = false }
      mysql.privileges { user = "report", user_hostname = "%", database = "my_shop", privileges = "ALL", present = false }
      mysql.user { user = "app", present = false }
      mysql.privileges { user = "app", privileges = "ALL", present = false }
    ]],
    check_removed = [[
      is 0 "SELECT count(*) FROM mysql.db WHERE user IN ('app', 'report')"
      is 0 "SELECT count(*) FROM mysql.user WHERE user = 'app'"
      is "" "SHOW DATABASES LIKE 'my_shop'"
    ]],
  },
  case {
    name = "names and passwords stay text and foreign grants are kept",
    env = { PASSWORD = [[it's \ "fïne" $x; --]] },
    setup = [[
      start-server
      mariadb -e "CREATE USER old@localhost IDENTIFIED BY 'second'; CREATE DATABASE a_b;
        GRANT INSERT ON a_b.* TO old@localhost; CREATE ROLE readers; SET GLOBAL sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI'"
    ]],
    script = [[
      local odd = "-a'b\"c`\\;\né"
      mysql.user { user = "old", password = "second" }
      mysql.user { user = "root", password = secret.env "PASSWORD" }
      mysql.user { user = odd, require = "X509", require_subject = odd, max_connections = 3, max_queries_per_hour = 9 }
      mysql.database { database = odd, user = odd }
      mysql.privileges { user = "old", database = "a_b", privileges = "select", with_grant_option = true }
      mysql.user { user = "admin", user_hostname = "%", password = secret.env "PASSWORD", privileges = { "ALL", "GRANT OPTION" } }
    ]],
    first = { SKIPPED, CHANGED, CHANGED, CHANGED, CHANGED, CHANGED },
    hides = "fïne",
    check = [[
      ! grep -e 'fïne' -e '\*[0-9A-F]\{40\}' /run/mysqld/general.log || exit 1
      MYSQL_PWD="it's \\ \"fïne\" \$x; --" su ops -c 'mariadb -uroot -e "SELECT 1"'
      is '3 9 11' "SELECT concat_ws(' ', max_user_connections, max_questions, char_length(user)) FROM mysql.user WHERE hex(x509_subject) = hex(user)"
      mariadb -Ne 'SHOW GRANTS FOR old@localhost' | grep 'GRANT SELECT, INSERT ON .a_b.* WITH GRANT OPTION'
      mariadb -Ne 'SHOW GRANTS FOR admin' | grep 'GRANT ALL PRIVILEGES ON .* WITH GRANT OPTION'
    ]],
    steps = {
      {
        setup = [[printf '[client]\npassword=other\n' >/root/.my.cnf]],
        script = [[
          local login = { mysql_user = "admin", mysql_password = secret.env "PASSWORD", mysql_host = "@HOST@" }
          mysql.user(merge(login, { user = "old", password = "third", max_updates_per_hour = 4 }))
          mysql.privileges(merge(login, { user = "old", database = "a_b", privileges = "UPDATE", exclusive = true }))
        ]],
        hides = { "third", "fïne" },
        check = [[
          mariadb -uold -pthird -Ne 'SHOW GRANTS' | grep 'GRANT UPDATE ON .a_b[^W]*$'
          is 4 "SELECT max_updates FROM mysql.user WHERE user = 'old'"
        ]],
      },
      {
        script = [[mysql.sql { sql = "SELECT absent FROM nowhere WHERE '" .. secret.env "PASSWORD" .. "'" }]],
        departs = true,
        fails = "ERROR",
        hides = "fïne",
      },
    },
  },
  case {
    name = "a new account lets nobody in without a password, and names are read as the server reads them",
    setup = "start-server --lower-case-table-names=1",
    script = [[mysql.user { user = "app", user_hostname = "%" }]],
    check = [[! mariadb -uapp -h@HOST@ -e '' || exit 1
      ! mariadb -uapp -pinvalid -h@HOST@ -e '' || exit 1]],
    steps = {
      {
        script = [[mysql.user { user = "app", user_hostname = "%", password = "first" }]],
        check = "mariadb -uapp -pfirst -h@HOST@ -e ''",
      },
      {
        script = [[mysql.database { database = "Shop", charset = "utf8mb4", collate = "uca1400_ai_ci", user = "app", user_hostname = "%" }
          mysql.database { database = "shop", collate = "uca1400_ai_ci" }]],
        plan = { "will-change", "no-change" },
        check = [[mariadb -uapp -pfirst -h@HOST@ Shop -Ne 'SELECT @@collation_database' | grep -x utf8mb4_uca1400_ai_ci]],
      },
      {
        script = [[mysql.privileges { user = "app", user_hostname = "%", database = "shop", privileges = "USAGE" }]],
        plan = false,
        fails = "exclusive = true",
      },
      {
        -- MySQL's client, and an older one of MariaDB, choose the socket by themselves.
        setup = [[printf '#!/bin/sh\nexec /usr/bin/mariadb --protocol=SOCKET "$@"' >/usr/local/bin/mariadb; chmod +x /usr/local/bin/mariadb]],
        script = [[mysql.database { database = "shop", present = false, mysql_port = 3307 }]],
        plan = false,
        fails = "cannot reach",
        check = [[is shop "SHOW DATABASES LIKE 'shop'"]],
      },
      { script = [[mysql.database { database = "shop", mysql_port = "" }]], plan = false, fails = "65535", code = 2 },
      {
        setup = [[mariadb -e "CREATE USER ''@localhost"]],
        script = [[mysql.user { user = "", present = false } mysql.database { database = "Shop", present = false }]],
        plan = "will-change",
        check = [[is 0 "SELECT count(*) FROM mysql.user WHERE user = ''"; is "" "SHOW DATABASES LIKE 'shop'"]],
      },
    },
  },
  case {
    name = "a dump has the events, and locks only tables that have no transactions",
    setup = [[start-server
      mariadb -e 'CREATE DATABASE new; CREATE TABLE new.t (n int); CREATE DATABASE old;
        CREATE TABLE old.t (n int) ENGINE=MyISAM; CREATE EVENT old.tidy ON SCHEDULE EVERY 1 DAY DO DELETE FROM old.t']],
    script = [[mysql.dump { database = "new", dest = "/srv/new.sql" }]],
    second = CHANGED,
    check = "! grep -E 'LOCK TABLES .*READ|WITH READ LOCK' /run/mysqld/general.log || exit 1",
    steps = {
      {
        script = [[mysql.dump { database = "old", dest = "/srv/old.sql" } mysql.dump { dest = "/srv/all.sql" }]],
        second = CHANGED,
        check = [[grep -q 'EVENT `tidy`' /srv/old.sql
          grep -q 'EVENT `tidy`' /srv/all.sql
          grep -q 'LOCK TABLES `t` READ' /run/mysqld/general.log
          grep -q 'WITH READ LOCK' /run/mysqld/general.log]],
      },
      {
        script = [[mysql.database { database = "later" } mysql.dump { database = "later", dest = "/srv/later.sql.gz" }]],
        second = { SKIPPED, CHANGED },
        check = "gzip -dc /srv/later.sql.gz | grep later",
      },
      {
        setup = "gzip /srv/new.sql; head -c -4 /srv/new.sql.gz >/srv/cut.gz",
        script = [[mysql.load { database = "later", src = "/srv/cut.gz" }]],
        departs = true,
        fails = "gzip: ",
        check = [[is "" "SHOW TABLES FROM later"]],
      },
      {
        script = [[mysql.load { database = "later", src = "/srv/new.sql.gz", unless = "SHOW TABLES" }]],
        check = [[is t "SHOW TABLES FROM later"]],
      },
    },
  },
  case {
    name = "a block takes back what it added, with a password that the host does not keep",
    env = { PASSWORD = "the admin's" },
    setup = [[start-server
      mariadb -e "CREATE USER old@localhost; GRANT SELECT ON \`my\_shop\`.* TO old@localhost;
        GRANT ALL ON *.* TO admin@localhost IDENTIFIED BY 'the admin''s' WITH GRANT OPTION"]],
    script = [[owned("shop", function()
      local login = { mysql_user = "admin", mysql_password = secret.env "PASSWORD" }
      mysql.user(merge(login, { user = "gone", password = "first", privileges = "PROCESS" }))
      mysql.user(merge(login, { user = "definer" }))
      mysql.database(merge(login, { database = "my_shop", user = "old", user_privileges = "SELECT, INSERT, UPDATE" }))
    end)]],
    check = [[mariadb -uold -Ne 'SHOW GRANTS' | grep 'GRANT SELECT, INSERT, UPDATE ON'; mariadb -ugone -pfirst -e '']],
    steps = {
      {
        setup = [[mariadb my_shop -e 'CREATE DEFINER = definer@localhost VIEW v AS SELECT 1;
          GRANT DELETE ON `my\_shop`.* TO old@localhost']],
        script = [[owned("shop", function()
          mysql.privileges { user = "old", database = "my_shop", privileges = "insert",
                             mysql_user = "admin", mysql_password = secret.env "PASSWORD" }
        end)]],
        shows = { "runs as it", "the database my_shop is no longer declared" },
        hides = "the admin's",
        check = [[mariadb -uold -Ne 'SHOW GRANTS' | grep 'GRANT SELECT, INSERT, DELETE ON'
          is definer "SELECT user FROM mysql.user WHERE user IN ('gone', 'definer')"
          test -d /var/lib/deploy/owned
          ! grep -r "the admin" /var/lib/deploy || exit 1]],
      },
      { script = [[owned("shop", function() end)]], fails = "MYSQL_PWD" },
    },
    remove = [[owned("shop", { _env = { MYSQL_PWD = secret.env "PASSWORD" } }, function() end)
      mysql.user { user = "old" }]],
    check_removed = [[mariadb -uold my_shop -Ne 'SHOW GRANTS' | grep 'GRANT SELECT, DELETE ON']],
  },
}
