return {
  layers = { "drivers", "databases" },
  own_network = true,
  slow = true,
  setup = [[
printf '%s\n' "fsync = off" "shared_buffers = 8MB" "ssl = off" >"$(echo /etc/postgresql/*/main)/conf.d/test.conf"
pg_ctlcluster $(ls /etc/postgresql) main start >/dev/null 2>&1
cd / && su postgres -c 'psql -Xq' <<'END'
CREATE ROLE old; CREATE ROLE kept LOGIN PASSWORD 'kept-before'; CREATE ROLE bare LOGIN PASSWORD 'bare-before';
CREATE ROLE boss LOGIN SUPERUSER PASSWORD 'boss-word'; CREATE DATABASE stale; CREATE DATABASE store;
\c store
CREATE TABLE a (n serial); CREATE TABLE "B" (n int); CREATE VIEW c AS SELECT 1; CREATE SCHEMA full_one;
CREATE TABLE full_one.t (); GRANT SELECT, INSERT ON a TO kept WITH GRANT OPTION; CREATE EXTENSION hstore;
END]],
  drift = [[
cd / && su postgres -c 'psql -Xq' <<'END'
ALTER ROLE app NOCREATEDB CONNECTION LIMIT 1 PASSWORD 'other'; ALTER DATABASE shop OWNER TO postgres;
\c store
REVOKE SELECT ON c FROM app; DROP EXTENSION earthdistance; ALTER SCHEMA billing OWNER TO boss;
END]],
  probe = [[
cd / && su postgres -c 'psql -XqAt' <<'END'
SELECT rolname, rolsuper, rolinherit, rolcreaterole, rolcreatedb, rolcanlogin, rolreplication, rolconnlimit,
  left(rolpassword, 5) FROM pg_authid WHERE rolname !~ '^pg_' ORDER BY 1;
SELECT datname, datdba::regrole, encoding, datcollate, datctype, datconnlimit,
  ARRAY(SELECT unnest(datacl)::text ORDER BY 1) FROM pg_database ORDER BY 1;
\c store
SELECT relname, ARRAY(SELECT unnest(relacl)::text ORDER BY 1) FROM pg_class WHERE oid >= 16384 ORDER BY 1;
SELECT nspname, nspowner::regrole, ARRAY(SELECT unnest(nspacl)::text ORDER BY 1) FROM pg_namespace ORDER BY 1;
SELECT extname, extversion, extnamespace::regnamespace FROM pg_extension ORDER BY 1;
END
for login in app:app-word kept:kept-before; do
  PGPASSWORD=${login#*:} psql -XAth 127.0.0.1 -U "${login%:*}" -c 'SELECT user' postgres
done]],
  ignore = { "/var/lib/postgresql", "/dev/shm" },
}
