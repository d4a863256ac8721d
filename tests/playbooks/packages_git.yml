- hosts: web
  become: true
  gather_facts: false
  tasks:
    - git: repo=file:///var/origin dest=/srv/head accept_hostkey=yes
      register: head
    - git: { repo: /var/origin, dest: /srv/tag, version: "20200101", umask: "027" }
      register: tag
    - git: { repo: /var/origin, dest: /srv/commit, version: "{{ tag.after[:8] }}" }
    - git: { repo: /var/origin, dest: /srv/once, update: false }
      register: once
    - git: { repo: "file:///var/origin", dest: /srv/shallow, version: side, depth: 1, force: true }
    - git: { repo: /var/origin, dest: /srv/head, version: nowhere, update: false }
    - shell: cat >/srv/results
      args:
        stdin: "{{ [head.before, head.after, tag.before, once.before, once.after] | to_json }}"
