return {
  {
    name = "a password that a role gives as plain text is in no output or report",
    slow = true,
    layers = "databases",
    own_network = true,
    ignore_writes = { "/var/lib/postgresql", "/var/lib/mysql", "/dev/shm", "/tmp" },
    setup = [[pg_ctlcluster $(ls /etc/postgresql) main start >/dev/null 2>&1
      install -d -o mysql /run/mysqld
      setsid mariadbd --user=mysql --innodb-buffer-pool-size=8M </dev/null >/run/mysqld/out 2>&1 &
      until mariadb -e '' 2>/dev/null; do kill -0 $!; sleep 0.1; done]],
    files = {
      ["roles/logins/tasks/main.yml"] = [[
- postgresql_user: name=app password=hush-one role_attr_flags=CREATEDB
  become: true
  become_user: postgres
- postgresql_db: name=shop login_host=127.0.0.1 login_user=app login_password=hush-one
- name: Make the accounts
  mysql_user: name={{ item.name }} password={{ item.password }} priv=*.*:ALL
  loop: [{ name: app, password: hush-two }]
- mysql_db: name=shop login_user=app login_password=hush-two]],
    },
    script = [[ansible.role { role = "logins" }]],
    flags = "-vv",
    hides = "hush-",
    check = [[PGPASSWORD=hush-one psql -h 127.0.0.1 -U app -c '' shop
      mariadb -uapp -phush-two shop -e ''
      ! grep -rqs hush- /var/lib/deploy /var/log/postgresql]],
  },
}
