- hosts: web
  become: true
  become_user: postgres
  gather_facts: false
  tasks:
    - postgresql_user:
        name: app
        password: app-word
        encrypted: true
        role_attr_flags: CREATEDB,nosuperuser,NOINHERIT
        conn_limit: 7
        login_host: localhost
        login_unix_socket: /var/run/postgresql
      register: app
    - postgresql_user: name=readers role_attr_flags=NOLOGIN db=store
    - postgresql_user: name=kept password=ignored-word no_password_changes=yes role_attr_flags=REPLICATION
    - postgresql_user:
        name: bare
        password: ""
        login_host: 127.0.0.1
        login_user: boss
        login_password: boss-word
        port: "5432"
        login_db: postgres
        ssl_mode: disable
      become_user: root
    - postgresql_user: name=old state=absent
      register: old
    - name: A role with privileges is not dropped
      postgresql_user: name=kept state=absent
      register: kept
      ignore_errors: true
    - community.postgresql.postgresql_db:
        name: shop
        owner: app
        encoding: UTF-8
        lc_collate: C
        lc_ctype: C
        template: template0
        conn_limit: "20"
      register: shop
    - postgresql_db: name=plain session_role=boss owner="" encoding=""
    - postgresql_db: db=stale state=absent
    - postgresql_db: name=shop encoding=LATIN1
      register: encoding
      ignore_errors: true
    - postgresql_schema: name=billing owner=app login_db=store
      register: billing
    - postgresql_schema: name=full_one db=store state=absent cascade_drop=yes
    - postgresql_ext: name=earthdistance db=store cascade=yes schema=billing
      register: earth
    - postgresql_ext: name=hstore db=store state=absent
    - postgresql_privs: db=shop type=database roles=app,readers privs=CONNECT,temp
    - postgresql_privs: db=postgres type=database objs=shop,plain role=PUBLIC priv=ALL state=absent
    - postgresql_privs: db=store roles=app objs=ALL_IN_SCHEMA privs=SELECT
    - postgresql_privs: db=store roles=readers objs=a,B privs=ALL grant_option=yes
    - postgresql_privs: db=store roles=kept objs=a privs=INSERT grant_option=no
    - postgresql_privs: db=store roles=app type=sequence objs=a_n_seq schema=public privs=USAGE
    - postgresql_privs: db=store roles=nobody,readers type=schema objs=billing privs=USAGE fail_on_role=no
    - postgresql_privs: db=store roles=bare,nobody type=schema objs=billing privs=USAGE
      register: nobody
      ignore_errors: true
    - become_user: root
      shell: echo {{ fields | string | quote }} >/srv/results
      vars:
        fields:
          - "{{ [app.user, app.changed, old.user_removed | default('none'), kept.failed, nobody.failed] }}"
          - "{{ [shop.db, encoding.failed, billing.schema, earth.ext | default('none'), earth.db | default('none')] }}"
