# ansible-galaxy role install -r benches/workloads/roles/requirements.yml -p FOLDER
# scripts/benchmark roles --roles FOLDER
roles:
  - name: geerlingguy.nginx
    src: https://github.com/geerlingguy/ansible-role-nginx.git
    scm: git
    version: "9616ea9928"
  - name: geerlingguy.redis
    src: https://github.com/geerlingguy/ansible-role-redis.git
    scm: git
    version: "280df2830b"
  - name: geerlingguy.security
    src: https://github.com/geerlingguy/ansible-role-security.git
    scm: git
    version: "36640d3af0"
  - name: geerlingguy.postgresql
    src: https://github.com/geerlingguy/ansible-role-postgresql.git
    scm: git
    version: "dbb2f67677"
