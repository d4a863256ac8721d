- hosts: db:web
  become: true
  handlers:
    - name: once
      run_once: true
      copy: { dest: /srv/handler, content: "{{ inventory_hostname }}", mode: "644" }
  tasks:
    - command: cat /etc/hostname
      register: named
      changed_when: false
    - set_fact:
        before: "{{ hostvars.web2.token | default('none') }}"
    - set_fact:
        token: "{{ inventory_hostname }}-token"
    - set_fact:
        first: "{{ inventory_hostname }}"
      run_once: true
    - set_fact:
        never: true
      when: inventory_hostname == 'web1'
      run_once: true
      register: skipped
    - copy: { dest: /srv/once, content: "{{ inventory_hostname }}", mode: "644" }
      run_once: true
      register: once
      notify: once
    - include_tasks: "{{ 'leader' if inventory_hostname is eq(first) else 'follower' }}.yml"
    - include_tasks: alone.yml
      run_once: true
    - copy:
        dest: /srv/seen
        mode: "644"
        content: |
          {{ before }} {{ first }} {{ never is defined }} {{ skipped is skipped }} {{ once.dest }}
          {{ heard | default('nothing') }} {{ first_follower }} {{ alone | default('not here') }}
          {{ ansible_play_hosts }} {{ ansible_play_batch }}
          {% for name in groups.web %}
          {{ hostvars[name].token }} {{ hostvars[name].named.stdout }} {{ hostvars[name].ansible_hostname }}
          {% endfor %}

- hosts: web:!db
  gather_facts: false
  become: true
  serial: 1
  order: reverse_sorted
  tasks:
    - set_fact:
        turn: "{{ groups.web | map('extract', hostvars) | selectattr('turn', 'defined') | list | length }}"
      run_once: true
    - copy:
        dest: /srv/turn
        mode: "644"
        content: |
          {{ turn }} {{ hostvars.web3.secret_word }} {{ ansible_play_batch }} {{ ansible_play_hosts_all }}
          {% for pattern in ['db:web', 'web[0]', 'web[-1]', 'web[1:]', 'web[0:1]', '~web[13]', 'w*:&db', '!db', 'no'] %}
          {{ query('inventory_hostnames', pattern) }}
          {% endfor %}
