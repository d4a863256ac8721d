- hosts: localhost
  gather_facts: false
  tasks:
    - copy: { dest: made.yml, content: "word: made\n", mode: "644" }
    - set_fact:
        local_groups: "{{ group_names }} {{ groups.all }} {{ hostvars | list }}"

- hosts: web1
  gather_facts: false
  remote_user: ops
  become: true
  tasks:
    - include_vars: made.yml
    - setup:
      delegate_to: web2
      delegate_facts: true
    - set_fact:
        given: "by {{ inventory_hostname }}"
      delegate_to: web2
      delegate_facts: true
    - stat: path=/srv/private/key
      delegate_to: web2
      register: key
    - copy:
        dest: /srv/delegated
        mode: "644"
        content: "{{ word }} {{ key.stat.exists }} {{ hostvars.web2.ansible_hostname }} {{ given is defined }}"
      delegate_to: web2

- hosts: web
  gather_facts: false
  become: true
  tasks:
    - local_action: shell echo {{ inventory_hostname }} > {{ inventory_hostname }}.txt creates={{ inventory_hostname }}.txt
      become: false
    - copy: { dest: "{{ playbook_dir }}/here.txt", content: here, mode: "644" }
      connection: local
      become: false
      run_once: true
    - copy: { src: web2.txt, dest: /srv/copied, mode: "644" }
    - copy:
        dest: /srv/seen
        mode: "644"
        content: "{{ lookup('file', 'here.txt') }} {{ given | default('no') }} {{ hostvars.localhost.local_groups }}"
