- hosts: web
  become: true
  gather_facts: false
  tasks:
    - group: { name: "{{ item.name }}", gid: "{{ item.gid | default(omit) }}", system: "{{ item.system | default(false) }}" }
      loop: [{ name: crew, gid: 4200 }, { name: taken, system: true }]
      register: made
    - name: The defaults
      user: name=plain
      register: plain
    - name: A group of its name is not joined
      user: { name: taken, system: true, create_home: false, shell: /usr/sbin/nologin }
    - user:
        name: full
        uid: 4300
        group: crew
        groups: taken, adm
        comment: Full Name
        home: /srv/deep/full
        password: $6$salt$IxDD3jeSOb5eB1CX5LBsqZFVkJdido3OUILO5Ifz5iwMuTS4XMS130MTSuDDl3aCI6WouIL9AjRbLCelDCy.g.
        password_lock: true
        expires: 2000000000
        password_expire_max: 90
        password_expire_min: 1
        generate_ssh_key: true
        ssh_key_type: ed25519
      register: full
    - name: A missing home is made, and the password stays
      user: { name: homeless, groups: [crew], append: true, password: "*", update_password: on_create }
      register: homeless
    - name: A home that is there keeps its owner
      user: { name: tenant, home: /srv/let, system: true, uid: 4400 }
    - user: { name: leaver, state: absent, remove: true }
      register: left
    - group: { name: old, state: absent }
    - getent: { database: passwd, key: full }
    - getent: { database: group, key: nobody-has-this, fail_key: false }
    - copy:
        dest: /srv/results
        content: |
          {{ made.results | map(attribute='gid') | list }} {{ made.results[1].system }} {{ made.results[1].state }}
          {% for result in [plain, full, homeless, left] %}
          {{ result | dict2items | rejectattr('key', 'match', 'ssh_(fi|pu)|std|warn') | items2dict | to_json(sort_keys=true) }}
          {% endfor %}
          {{ full.ssh_key_file }} {{ full.ssh_public_key.split()[2:] }} {{ full.ssh_fingerprint.split()[2:] }}
          {{ getent_passwd | to_json }} {{ ansible_facts.getent_group | to_json }}
