return {
  layers = { "drivers", "databases" },
  own_network = true,
  slow = true,
  setup = [[
printf '%s\n' "fsync = off" "shared_buffers = 8MB" "ssl = off" >"$(echo /etc/postgresql/*/main)/conf.d/test.conf"
pg_ctlcluster $(ls /etc/postgresql) main start >/dev/null 2>&1
cd / && su postgres -c 'psql -Xq' <<'END'
CREATE ROLE app; CREATE ROLE old; CREATE ROLE report; CREATE SCHEMA "Billing";
ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT, INSERT ON TABLES TO old, report WITH GRANT OPTION;
ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT USAGE ON SEQUENCES TO old, report;
END]],
  drift = [[cd / && su postgres -c "psql -Xqc 'ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT DELETE ON TABLES TO report'"]],
  probe = [[
cd / && su postgres -c 'psql -XqAt' <<'END'
SELECT defaclrole::regrole::text, defaclnamespace::regnamespace::text, defaclobjtype,
  ARRAY(SELECT unnest(defaclacl)::text ORDER BY 1) FROM pg_default_acl ORDER BY 1, 2, 3;
END]],
  ignore = { "/var/lib/postgresql", "/dev/shm" },
}
