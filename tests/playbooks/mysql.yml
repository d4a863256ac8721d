- hosts: web
  become: true
  gather_facts: false
  module_defaults:
    community.mysql.mysql_db: { login_unix_socket: /run/mysqld/mysqld.sock }
    community.mysql.mysql_user: { login_unix_socket: /run/mysqld/mysqld.sock, column_case_sensitive: false }
  tasks:
    - mysql_db: name=my_shop encoding=utf8 collation=utf8_general_ci
      register: shop
    - mysql_db: { name: [one, two] }
      register: both
    - name: One that exists keeps its encoding
      mysql_db: db=kept encoding=utf8mb4
    - mysql_db: name=test state=absent
    - mysql_db: name=seeded state=import target=/srv/seed.sql.gz
    - mysql_db: name=kept state=dump target=/tmp/kept.sql
    - mysql_user: { name: "", host_all: true, state: absent }
    - mysql_user: user=old state=absent
    - mysql_user: name=app password=12345 priv=my_shop.*:ALL/kept.t:select,UPDATE
      register: app
    - mysql_user: { name: admin, host: "%", password: admin-word, priv: "*.*:ALL,GRANT", check_implicit_admin: true }
    - name: What is not named is revoked
      mysql_user: { name: wide, password: wide-after, update_password: on_create, priv: { "`kept`.*": "SELECT,UPDATE" } }
    - mysql_user: { name: more, priv: "later.*:CREATE VIEW", append_privs: true }
    - mysql_user: { name: more, priv: "kept.*:DELETE", subtract_privs: true }
    - mysql_user: { name: root, host: far, priv: "kept.*:SELECT" }
    - mysql_user: { name: more, priv: "" }
      register: empty
      ignore_errors: true
    - mysql_user: { name: twice, host_all: true, password: twice-word }
    - mysql_user:
        name: hashed
        password: "*2470C0C06DEE42FD1618BB99005ADCA2EC9D1E19"
        encrypted: true
        priv: "*.*:USAGE"
        tls_requires: { SSL: }
        resource_limits: { MAX_QUERIES_PER_HOUR: 10 }
        login_unix_socket: "{{ omit }}"
        login_host: 127.0.0.1
        login_user: boss
        login_password: boss-word
    - mysql_user: { name: nobody, host_all: true, password: some-word }
      register: nobody
      ignore_errors: true
    - shell: echo {{ fields | string | quote }} >/srv/results
      vars:
        fields: "{{ [shop.db, both.db, both.db_list, both.changed, app.user, app.changed, nobody.failed, empty.failed] }}"
