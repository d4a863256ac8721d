- hosts: web
  become: true
  gather_facts: false
  vars:
    digest: $6$salt$IxDD3jeSOb5eB1CX5LBsqZFVkJdido3OUILO5Ifz5iwMuTS4XMS130MTSuDDl3aCI6WouIL9AjRbLCelDCy.g.
  tasks:
    - user: { name: mover, home: /srv/moved, move_home: true, uid: 4500 }
    - user: { name: stayer, home: /srv/anew/, groups: "" }
    - user: { name: twin, uid: 4500, non_unique: true, skeleton: /srv/skeleton }
    - user: { name: low, uid: 450, password_lock: true, password_expire_warn: 3, password_expire_account_disable: 9 }
    - user: { name: placeholder, home: /nonexistent, system: true, password: "!" }
    - name: The same hash stays locked
      user: { name: locked, password: "{{ digest }}" }
    - name: Another hash does not
      user: { name: relocked, password: "{{ digest }}", expires: -1 }
    - user: { name: unlocked, password_lock: false, groups: [4, users] }
    - user: { name: fresh, password: "{{ digest }}", update_password: on_create, group: "100" }
    - user: { name: root, password_lock: true, password_expire_max: -1 }
    - user: { name: keeper, state: absent, force: true }
    - user: { name: mover, generate_ssh_key: true, ssh_key_bits: 2048, ssh_key_file: .ssh/own, ssh_key_comment: mine }
      register: key
    - user: { name: orphan, group: orphan }
      register: no_group
      ignore_errors: true
    - user: { name: orphan, groups: [nowhere] }
      register: no_groups
      ignore_errors: true
    - group: { name: stayer, state: absent }
      register: in_use
      ignore_errors: true
    - group: { name: alias, gid: 100, non_unique: true }
    - getent: { database: passwd, key: nobody-has-this }
      register: no_key
      ignore_errors: true
    - getent: { database: nonsense }
      register: no_database
      ignore_errors: true
    - getent: { database: shadow }
    - getent: { database: group, split: ":", service: files }
    - getent: { database: hosts, key: 127.0.0.1 }
    - getent: { database: ahostsv4, key: 127.0.0.1 }
    - copy:
        dest: /srv/results
        content: |
          {{ [no_group, no_groups, in_use, no_key, no_database] | map(attribute='failed') | list }}
          {{ key.ssh_key_file }} {{ key.ssh_public_key.split()[2:] }} {{ key.ssh_fingerprint.split()[0] }}
          {{ getent_shadow.low | to_json }} {{ getent_group | to_json(sort_keys=true) }}
          {{ getent_hosts | to_json }} {{ getent_ahostsv4 | to_json }}
