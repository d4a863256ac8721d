- hosts: web
  become: true
  gather_facts: false
  tasks:
    - name: The first plan finds both servers down
      command: sh -e /run/start creates=/run/mysqld/mysqld.sock
    - become_user: postgres
      block:
        - postgresql_user: name=app password=app-word role_attr_flags=CREATEDB
        - postgresql_db: name=shop owner=app
        - postgresql_privs: db=shop type=database roles=PUBLIC privs=ALL state=absent
    - mysql_db: name=shop login_unix_socket=/run/mysqld/mysqld.sock
    - mysql_user: name=app password=app-word priv=shop.*:SELECT,INSERT login_unix_socket=/run/mysqld/mysqld.sock
