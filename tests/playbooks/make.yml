- hosts: web
  become: true
  gather_facts: false
  tasks:
    - make: { chdir: /srv, file: rules.mk, jobs: 2, params: { WORD: a b, "ON": true } }
      register: first
    - make: chdir=/srv file=/srv/rules.mk target=second
      register: second
    - shell: echo {{ [first.changed, first.jobs, first.target, second.stdout_lines] | string | quote }} >/srv/results
