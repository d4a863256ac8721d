local START = [=[
cat >/usr/local/bin/ask <<'END'
#!/bin/sh
cd / && exec su postgres -c "psql -XqAt -v ON_ERROR_STOP=1 -d ${2:-postgres}" <<SQL
$1
SQL
END
cat >/usr/local/bin/is <<'END'
#!/bin/sh
found=$(ask "$2" "$3") && [ "$found" = "$1" ] || { echo "$2 gave '$found', not '$1'" >&2; exit 1; }
END
chmod +x /usr/local/bin/ask /usr/local/bin/is
printf '%s\n' "listen_addresses = '@HOST@'" "fsync = off" "shared_buffers = 8MB" "log_statement = all" "ssl = off" \
  >"$(echo /etc/postgresql/*/main)/conf.d/test.conf"
echo 'host all all 127.0.0.0/8 md5' >>"$(echo /etc/postgresql/*/main)/pg_hba.conf"
]=]
local UP = "pg_ctlcluster $(ls /etc/postgresql) main start >/dev/null 2>&1\n"

local function case(fields)
  fields.layers = "databases"
  fields.ignore_writes = { "/var/lib/postgresql", "/dev/shm", "/srv/space" }
  fields.data = fields.data or [[_sudo = true, _sudo_user = "postgres"]]
  fields.setup = START .. (fields.down and "" or UP) .. (fields.setup or "")
  fields.down = nil
  return fields
end

local APP = [[
postgres.role { role = "app" }
postgres.role { role = "report" }
postgres.database { database = "shop", owner = "app" }
postgres.privileges { role = "report", database = "shop", privileges = { "connect", "temp" } }
postgres.privileges { role = "report", database = "shop", on = "schema public", privileges = "ALL" }
]]
local GRANTED = [[
is t "SELECT datacl::text LIKE '%report=Tc/app%' FROM pg_database WHERE datname = 'shop'"
is t "SELECT has_schema_privilege('report', 'public', 'CREATE')" shop
]]
local CHANGED, SKIPPED = "executed-changed", "skipped"

return {
  case {
    name = "a stopped server is started and filled in one run",
    down = true,
    script = [[server.shell { commands = "]] .. UP:gsub("\n", "") .. [[", unless = "pg_isready", _sudo_user = "root" }
    ]] .. APP,
    plan = { "will-change", "may-change", "may-change", "may-change", "may-change", "may-change" },
    check = GRANTED,
    steps = {
      {
        script = [[postgres.role { role = "app", _sudo_user = "root" }]],
        plan = false,
        fails = '_sudo_user = "postgres"',
      },
      {
        setup = "pg_ctlcluster $(ls /etc/postgresql) main stop",
        script = [[postgres.role { role = "app", present = false }]],
        plan = false,
        fails = "cannot reach PostgreSQL",
      },
    },
  },
  case {
    name = "what is dropped and made again gets its grants back",
    slow = true,
    script = APP,
    plan = "will-change",
    check = GRANTED,
    steps = {
      {
        script = 'postgres.role { role = "report", present = false }\n'
          .. 'postgres.database { database = "shop", present = false }\n'
          .. APP,
        first = { CHANGED, CHANGED, SKIPPED, CHANGED, CHANGED, CHANGED, CHANGED },
        second = false,
        check = GRANTED,
      },
      {
        setup = [[ask "CREATE TABLE kept (n int); ALTER TABLE kept OWNER TO report" shop]],
        script = [[postgres.role { role = "report", present = false }]],
        plan = false,
        fails = "report owns objects in shop",
      },
      {
        script = [[postgres.database { database = "shop", encoding = "iso-8859-1", lc_collate = "C", lc_ctype = "C" }]],
        plan = false,
        fails = "cannot become LATIN1 in place",
      },
      {
        script = [[postgres.database { database = "shop", lc_collate = "xx_XX", recreate = true }]],
        departs = true,
        fails = 'locale name: "xx_XX"',
        check = [[is 0 "SELECT count(*) FROM kept" shop]],
      },
      {
        script = [[postgres.database { database = "shop", encoding = "iso-8859-1", lc_collate = "C", lc_ctype = "C", recreate = true }
        ]] .. APP,
        plan_shows = "data is lost",
        first = { CHANGED, SKIPPED, SKIPPED, SKIPPED, CHANGED, CHANGED },
        check = GRANTED .. [[is LATIN1 "SHOW server_encoding" shop]],
      },
      {
        setup = [[ask "ALTER DATABASE template1 IS_TEMPLATE false; DROP DATABASE template1;
          CREATE DATABASE template1 TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en' LOCALE 'C' ENCODING UTF8"]],
        script = [[postgres.database { database = "template1", lc_collate = "C", recreate = true }]],
        plan = "failed",
        fails = "follows the icu locale en",
      },
      {
        script = [[postgres.database { database = "plain", lc_collate = "C" }]],
        check = [[is t "SELECT 'B' < 'a'" plain; is f "SELECT 'B' < 'a'" template1]],
      },
    },
    remove = [[
      postgres.role { role = "app", present = false, reassign_to = "report" }
      postgres.database { database = "shop", present = false }
      postgres.role { role = "report", present = false }
      postgres.privileges { role = "report", database = "shop", on = "table t", privileges = "ALL", present = false }
    ]],
    check_removed = [[
      is 0 "SELECT count(*) FROM pg_roles WHERE rolname IN ('app', 'report')"
      is 4 "SELECT count(*) FROM pg_database"
    ]],
  },
  case {
    name = "names and passwords stay text and equal passwords are skipped",
    hosts = { "debian", "debian13" },
    slow_on = "debian13",
    env = { PASSWORD = [[it's \ "ﬁne" $x; --]] },
    setup = [[ask "CREATE ROLE scram LOGIN PASSWORD 'ﬁrst'; SET password_encryption = md5; CREATE ROLE old CREATEDB PASSWORD 'second'"]],
    script = [[
      local odd = "-a'b\"c\\ :x;\né"
      postgres.role { role = "scram", password = "ﬁrst" }
      postgres.role { role = "old", password = "second" }
      postgres.role { role = "app", password = secret.env "PASSWORD", createdb = true, connection_limit = 5 }
      postgres.role { role = odd, login = false }
      postgres.database { database = "host=" .. odd, owner = odd }
      postgres.privileges { role = odd, database = "host=" .. odd, on = "schema public", privileges = "CREATE" }
    ]],
    first = { SKIPPED, CHANGED, CHANGED, CHANGED, CHANGED, CHANGED },
    hides = { "ﬁne", "SCRAM-SHA" },
    check = [[
      PGPASSWORD="it's \\ \"ﬁne\" \$x; --" psql -Xw -h @HOST@ -U app -d postgres -c 'SELECT 1'
      ! grep -e 'ﬁne' -e 'SCRAM-SHA' /var/log/postgresql/*.log || exit 1
      is t "SELECT rolpassword LIKE 'SCRAM%' FROM pg_authid WHERE rolname = 'old'"
      is 't|5' "SELECT rolcreatedb, rolconnlimit FROM pg_roles WHERE rolname = 'app'"
      is 'f|13' "SELECT rolcanlogin, length(rolname) FROM pg_roles JOIN pg_database ON datdba = pg_roles.oid AND datname = 'host=' || rolname"
    ]],
    steps = {
      {
        script = [[
          postgres.role { role = "old", password = "third", login = true }
          postgres.role { role = "scram", password = "" }
          postgres.database { database = "own", connection_limit = 3, psql_user = "app", psql_password = secret.env "PASSWORD", psql_host = "@HOST@" }
        ]],
        hides = { "third", "ﬁne" },
        check = [[
          PGPASSWORD=third psql -Xw -h @HOST@ -U old -d postgres -c 'SELECT 1'
          is t "SELECT rolcreatedb FROM pg_roles WHERE rolname = 'old'"
          is t "SELECT rolpassword IS NULL FROM pg_authid WHERE rolname = 'scram'"
          is 'app|3' "SELECT datdba::regrole, datconnlimit FROM pg_database WHERE datname = 'own'"
        ]],
      },
      {
        script = [[
          local login = { psql_user = "new", psql_password = "fourth", psql_host = "@HOST@" }
          postgres.role { role = "new", password = "fourth", createdb = true }
          postgres.database(merge(login, { database = "newer" }))
          postgres.privileges(merge(login, { psql_database = "newer", role = "app", database = "newer", privileges = "CREATE" }))
        ]],
        plan = { "will-change", "may-change", "may-change" },
        check = [[is t "SELECT has_database_privilege('app', 'newer', 'CREATE')"]],
      },
      {
        script = [[postgres.role { role = "app", psql_user = "new", psql_password = "wrong", psql_host = "@HOST@" }]],
        plan = "failed",
        fails = "password authentication failed",
      },
      {
        setup = [[install -d -o postgres /srv/space; ask "CREATE TABLESPACE space LOCATION '/srv/space'"]],
        script = [[
          postgres.role { role = "boss", superuser = true, createrole = true, bypassrls = true, inherit = false }
          postgres.database { database = "newer", tablespace = "space", psql_port = 5432 }]],
        plan = "will-change",
        check = [[
          is t "SELECT rolsuper AND rolcreaterole AND rolbypassrls AND NOT rolinherit FROM pg_roles WHERE rolname = 'boss'"
          is space "SELECT spcname FROM pg_database JOIN pg_tablespace t ON t.oid = dattablespace WHERE datname = 'newer'"]],
      },
      {
        setup = [[ask "GRANT scram TO old; ALTER SYSTEM SET password_encryption = md5"
          sed -i 's/ md5$/ scram-sha-256/' /etc/postgresql/*/main/pg_hba.conf; ask "SELECT pg_reload_conf()"]],
        script = [[postgres.role { role = "old", inherit = false, password = "fifth" }]],
        check = [[is f "SELECT pg_has_role('old', 'scram', 'USAGE')"
          PGPASSWORD=fifth psql -Xw -h @HOST@ -U old -d postgres -c 'SELECT 1']],
      },
      {
        script = [[postgres.role { role = "old", inherit = true }]],
        check = [[is t "SELECT pg_has_role('old', 'scram', 'USAGE')"]],
      },
      {
        setup = [[ask "CREATE DATABASE old"]],
        script = [[postgres.sql { sql = "CREATE TEMP TABLE t ()", psql_user = "old", psql_password = "fifth", psql_host = "@HOST@" }]],
        plan = "failed",
        fails = 'set `psql_database` to "old"',
      },
      { script = [[postgres.role { role = ("x"):rep(64) }]], plan = false, fails = "63 bytes", code = 2 },
    },
  },
  case {
    name = "grants on tables keep those of others",
    setup = [[ask 'CREATE ROLE app; CREATE ROLE other; CREATE TABLE a (n serial); CREATE TABLE "B.c" (n int);
      CREATE FUNCTION f(int) RETURNS int RETURN 1; GRANT INSERT ON a TO app; GRANT SELECT ON a TO other']],
    script = [[
      local function grant(on, privileges)
        postgres.privileges { role = "app", database = "postgres", on = on, privileges = privileges }
      end
      grant("ALL TABLES IN SCHEMA public", "SELECT")
      grant("a", "SELECT")
      grant('table public."B.c"', "update, delete")
      grant("all sequences in schema public", "USAGE")
      grant("all functions in schema public", "ALL")
    ]],
    plan = { "will-change", "no-change", "will-change", "will-change", "will-change" },
    check = [[
      is '{postgres=arwdDxt/postgres,app=ar/postgres,other=r/postgres}' "SELECT replace(relacl::text, 'Dxtm', 'Dxt') FROM pg_class WHERE relname = 'a'"
      is '{postgres=arwdDxt/postgres,app=rwd/postgres}' "SELECT replace(relacl::text, 'Dxtm', 'Dxt') FROM pg_class WHERE relname = 'B.c'"
      is t "SELECT has_sequence_privilege('app', 'a_n_seq', 'USAGE')"
    ]],
    steps = {
      {
        script = [[postgres.privileges { role = "app", database = "postgres", on = "table a", privileges = "SELECT", exclusive = true, with_grant_option = true }]],
        check = [[is '{postgres=arwdDxt/postgres,app=r*/postgres,other=r/postgres}' "SELECT replace(relacl::text, 'Dxtm', 'Dxt') FROM pg_class WHERE relname = 'a'"]],
      },
      {
        script = [[
          postgres.sql { sql = "CREATE TABLE later (n int)", unless = "SELECT to_regclass('later')" }
          postgres.privileges { role = "app", database = "postgres", on = "table later", privileges = "SELECT" }
        ]],
        plan = { "will-change", "may-change" },
        check = [[is t "SELECT has_table_privilege('app', 'later', 'SELECT')"]],
      },
      {
        script = [[postgres.privileges { role = "app", database = "postgres", on = "table absent", privileges = "SELECT" }]],
        plan = false,
        fails = "the table absent in postgres does not exist",
      },
      {
        script = [[postgres.privileges { role = "app", database = "postgres", privileges = "SELECT" }]],
        plan = false,
        fails = "a database has no privilege SELECT",
        code = 2,
      },
      {
        script = [[postgres.sql { sql = "SELECT 1 / 0; DROP TABLE a" }]],
        departs = true,
        fails = "division by zero",
        check = [[is 0 "SELECT count(*) FROM a"]],
      },
      {
        setup = [[ask "INSERT INTO later VALUES (7)"; install -d -o postgres /srv/dumps]],
        script = [[
          for _, format in ipairs { "plain", "custom" } do
            local file, name = "/srv/dumps/a " .. format, "port=" .. format
            local unless = "SELECT to_regclass('later')"
            postgres.dump { dest = file, format = format }
            postgres.database { database = name }
            postgres.load { psql_database = name, src = file, unless = unless }
          end
        ]],
        second = { CHANGED, SKIPPED, SKIPPED, CHANGED, SKIPPED, SKIPPED },
        check = [[
          is 7 "SELECT n FROM later" dbname=port=plain
          is 7 "SELECT n FROM later" dbname=port=custom
          test "$(stat -c %a '/srv/dumps/a plain')" = 600
        ]],
      },
      {
        setup = [[ask "CREATE DATABASE raw TEMPLATE template0 ENCODING SQL_ASCII LOCALE 'C'"
          ask "CREATE TABLE t AS SELECT convert_from(decode('e9', 'hex'), 'SQL_ASCII') AS x" raw]],
        script = [[
          postgres.dump { psql_database = "raw", dest = "/var/lib/postgresql/raw.gz", format = "custom" }
          postgres.database { database = "copy", encoding = "SQL_ASCII", lc_collate = "C", lc_ctype = "C" }
          postgres.load { psql_database = "copy", src = "/var/lib/postgresql/raw.gz", unless = "SELECT to_regclass('t')" }
        ]],
        second = { CHANGED, SKIPPED, SKIPPED },
        check = [[gzip -t /var/lib/postgresql/raw.gz; is 233 "SELECT ascii(x) FROM t" copy]],
      },
      {
        script = [[postgres.dump { psql_database = "absent", dest = "/srv/dumps/a plain" }]],
        plan = false,
        fails = "does not exist",
        check = "grep -q later '/srv/dumps/a plain'; test $(ls -A /srv/dumps | wc -l) = 2",
      },
      {
        setup = "echo 'DELETE FROM later; SELECT 1 / 0;' >/srv/bad.sql",
        script = [[postgres.load { src = "/srv/bad.sql" }]],
        plan = false,
        fails = "division by zero",
        check = [[is 7 "SELECT n FROM later"]],
      },
      {
        script = [[postgres.privileges { role = "app", database = "copy", privileges = "CONNECT", present = false }]],
        plan = "failed",
        fails = "app would keep CONNECT on copy",
      },
      {
        script = [[
          postgres.privileges { role = "public", database = "copy", privileges = "CONNECT", present = false }
          postgres.privileges { role = "app", database = "copy", privileges = "CONNECT", present = false }]],
        plan = { "will-change", "no-change" },
        check = [[is f "SELECT has_database_privilege('app', 'copy', 'CONNECT')"]],
      },
    },
    remove = [[postgres.privileges { role = "app", database = "postgres", on = "all tables in schema public", privileges = "ALL", present = false }]],
    check_removed = [[is '{postgres=arwdDxt/postgres,other=r/postgres}' "SELECT replace(relacl::text, 'Dxtm', 'Dxt') FROM pg_class WHERE relname = 'a'"]],
  },
  case {
    name = "an empty dump does not replace a backup for want of the database's name",
    setup = "ask 'CREATE DATABASE shop'; install -d -o postgres /srv/dumps; echo backup >/srv/dumps/shop",
    script = [[postgres.dump { dest = "/srv/dumps/shop", _sudo_user = "postgres" }]],
    plan = false,
    fails = 'set `psql_database`, such as "shop"',
    check = "grep -qx backup /srv/dumps/shop",
  },
  case {
    name = "schemas and extensions are kept, and data goes only when that is asked for",
    setup = [[cd /usr/share/postgresql/*/extension
      echo "default_version = '1'" >notes.control
      echo 'CREATE TABLE notes (n int);' >notes--1.sql]],
    script = [[
      local odd = "-a'b\"c\\;é"
      postgres.role { role = "app" }
      postgres.database { database = "shop" }
      postgres.schema { schema = "billing", database = "shop", owner = "app" }
      postgres.schema { schema = odd, database = "shop" }
      postgres.privileges { role = "public", database = "shop", on = "schema billing", privileges = "USAGE" }
      postgres.extension { extension = "citext", database = "shop", version = "1.4" }
      postgres.extension { extension = "uuid-ossp", database = "shop", schema = odd }
      postgres.extension { extension = "notes", database = "shop" }
      postgres.extension { extension = "earthdistance", database = "shop", cascade = true }]],
    plan = "will-change",
    check = [[
      ask "SET ROLE app; CREATE TABLE billing.t (name citext); INSERT INTO billing.t VALUES ('A')" shop
      is 1 "SELECT count(*) FROM billing.t WHERE name = 'a' AND earth() > 0" shop
      is 1.4 "SELECT extversion FROM pg_extension WHERE extname = 'citext'" shop
      is 9 "SELECT length(nspname) FROM pg_proc JOIN pg_namespace n ON n.oid = pronamespace WHERE proname = 'uuid_nil'" shop]],
    steps = {
      {
        setup = [[ask "ALTER SCHEMA billing OWNER TO postgres; DROP EXTENSION earthdistance" shop]],
        plan = false,
        check = [[ask "SET ROLE app; CREATE TABLE billing.u AS SELECT earth()" shop]],
      },
      {
        script = [[postgres.extension { extension = "citext", database = "shop", version = "latest", schema = "billing" }]],
        check = [[is t "SELECT installed_version = default_version AND 'a'::billing.citext IS NOT NULL
          FROM pg_available_extensions WHERE name = 'citext'" shop]],
      },
      {
        script = [[postgres.extension { extension = "citext", database = "shop", version = "1.4" }]],
        fails = "no update of citext",
      },
      { script = [[postgres.extension { extension = "absent", database = "shop" }]], fails = "install its package" },
      {
        script = [[postgres.extension { extension = "earthdistance", database = "postgres" }]],
        fails = "requires cube",
      },
      {
        script = [[postgres.extension { extension = "citext", database = "shop", present = false, cascade = true }]],
        fails = "would take with it column name of table billing.t;",
      },
      {
        script = [[postgres.extension { extension = "notes", database = "shop", present = false }]],
        fails = "its table public.notes",
      },
      {
        script = [[postgres.schema { schema = "billing", database = "shop", present = false }]],
        fails = "table billing.t",
        check = [[is A "SELECT name FROM billing.t" shop]],
      },
    },
    remove = [[
      for _, name in ipairs { "earthdistance", "cube", "uuid-ossp" } do
        postgres.extension { extension = name, database = "shop", present = false }
      end
      postgres.schema { schema = "-a'b\"c\\;é", database = "shop", present = false }
      postgres.schema { schema = "billing", database = "shop", present = false, drop_data = true }
      postgres.extension { extension = "notes", database = "shop", present = false, drop_data = true }
      postgres.schema { schema = "billing", database = "absent", present = false }
      postgres.role { role = "app", present = false }]],
    check_removed = [[
      is plpgsql "SELECT extname FROM pg_extension" shop
      is public "SELECT nspname FROM pg_namespace WHERE nspname !~ '^pg_|^information'" shop]],
  },
  case {
    name = "a block takes back what it added, and lets data go",
    slow = true,
    setup = [[ask "CREATE ROLE old; CREATE DATABASE shop"
      ask "CREATE TABLE t (n int); CREATE TABLE u (n int); GRANT SELECT ON t TO old" shop]],
    script = [[owned("shop", function()
      for _, role in ipairs { "app", "gone", "named" } do postgres.role { role = role } end
      postgres.schema { schema = "billing", database = "shop", owner = "app" }
      postgres.extension { extension = "citext", database = "shop" }
      postgres.extension { extension = "earthdistance", database = "shop", cascade = true }
      postgres.privileges { role = "gone", database = "shop", privileges = "CONNECT" }
      postgres.privileges { role = "old", database = "shop", on = "all tables in schema public",
                            privileges = { "SELECT", "INSERT" } }
      postgres.privileges { role = "old", database = "shop", on = "t", privileges = "SELECT", with_grant_option = true }
    end)]],
    check = [[ask "SET ROLE old; INSERT INTO u VALUES (1); GRANT SELECT ON t TO app; REVOKE SELECT ON t FROM app" shop]],
    steps = {
      {
        setup = [[ask "GRANT UPDATE ON u TO old; CREATE TABLE billing.v (name citext)" shop]],
        script = [[owned("shop", function()
          postgres.privileges { role = "old", database = "shop", on = "table u", privileges = "insert" }
          postgres.privileges { role = "named", database = "shop", privileges = "CREATE" }
        end)]],
        shows = { "it owns objects in shop", "billing.v depends on it", "schema billing is no longer declared" },
        check = [[is '{old=r/postgres} {old=aw/postgres}' "SELECT string_agg(relacl[2:]::text, ' ' ORDER BY relname)
            FROM pg_class WHERE relname IN ('t', 'u')" shop
          is 'app named old' "SELECT string_agg(rolname, ' ' ORDER BY rolname) FROM pg_roles WHERE rolname !~ '^p'"
          is 'citext plpgsql' "SELECT string_agg(extname, ' ' ORDER BY extname) FROM pg_extension" shop]],
      },
    },
    remove = [[owned("shop", function() end) postgres.role { role = "old" }]],
    check_removed = [[is '{old=w/postgres}' "SELECT relacl[2:] FROM pg_class WHERE relname = 'u'" shop
      is 'app old' "SELECT string_agg(rolname, ' ' ORDER BY rolname) FROM pg_roles WHERE rolname !~ '^p'"
      is 0 "SELECT count(*) FROM billing.v" shop]],
  },
}
