- hosts: web
  become: true
  become_user: postgres
  gather_facts: false
  module_defaults:
    community.postgresql.postgresql_privs: { login_db: postgres, type: default_privs }
  tasks:
    - postgresql_privs: roles=report objs=TABLES privs=SELECT
    - postgresql_privs: roles=old objs=TABLES privs=SELECT state=absent
    - postgresql_privs: roles=report objs=ALL_DEFAULT privs=ALL schema=Billing target_roles=app,old grant_option=yes
    - postgresql_privs: roles=PUBLIC objs=SEQUENCES,TYPES privs=USAGE target_roles=app
