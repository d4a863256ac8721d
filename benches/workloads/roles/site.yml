- hosts: all
  become: true
  roles: [geerlingguy.nginx, geerlingguy.redis, geerlingguy.security, geerlingguy.postgresql]
  vars:
    nginx_remove_default_vhost: true
    nginx_server_tokens: "off"
    nginx_upstreams:
      - { name: shop, strategy: least_conn, servers: ["127.0.0.1:9001", "127.0.0.1:9002"] }
    nginx_vhosts:
      - listen: 80 default_server
        server_name: shop.example.test
        extra_parameters: location / { proxy_pass http://shop; }
      - { listen: "8081", server_name: docs.example.test, root: /srv/docs }

    redis_port: 6380
    redis_maxmemory: 64mb

    security_ssh_allowed_users: [ops, pw]
    security_sudoers_passwordless: [ops]
    security_sudoers_passworded: [pw]

    postgresql_auth_method: scram-sha-256
    postgresql_global_config_options:
      - { option: listen_addresses, value: 127.0.0.1 }
      - { option: max_connections, value: 150 }
      - { option: log_directory, value: log }
    postgresql_databases:
      - { name: shop, owner: shop }
    postgresql_users:
      - { name: shop, password: an example password, role_attr_flags: CREATEDB }
      - { name: reports }
    postgresql_privs:
      - { db: shop, roles: reports, type: database, privs: CONNECT }
